#include "model/manifest/multiset.h"

int bag_add(struct bag *bag, struct digest identity, struct error *err)
{
	size_t index;

	TRY(map_add(&bag->identities, digest_span(&identity), &index, err));
	if (index == bag->counts.count)
		TRY(vector_add(&bag->counts, err, 0));
	bag->counts.items[index]++;
	return 0;
}

bool bag_take(struct bag *bag, struct digest identity)
{
	size_t index = map_find(&bag->identities, digest_span(&identity));

	if (index == MAP_ABSENT || !bag->counts.items[index])
		return false;
	bag->counts.items[index]--;
	return true;
}

void bag_release(struct bag *bag)
{
	map_release(&bag->identities);
	vector_release(&bag->counts);
}
