#include "model/manifest/multiset.h"

int multiset_add(struct multiset *set, struct digest identity,
		 struct error *err)
{
	size_t index;

	TRY(map_add(&set->identities, digest_span(&identity), &index, err));
	if (index == set->counts.count)
		TRY(vector_add(&set->counts, err, 0));
	set->counts.items[index]++;
	return 0;
}

bool multiset_take(struct multiset *set, struct digest identity)
{
	size_t index = map_find(&set->identities, digest_span(&identity));

	if (index == MAP_ABSENT || !set->counts.items[index])
		return false;
	set->counts.items[index]--;
	return true;
}

void multiset_release(struct multiset *set)
{
	map_release(&set->identities);
	vector_release(&set->counts);
}
