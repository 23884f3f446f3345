#include "model/table/entry_bag.h"

int entry_bag_add(struct entry_bag *bag, const struct manifest_entry *entry,
		  struct error *err)
{
	struct digest identity = entry_identity(entry);
	size_t index;

	TRY(map_add(&bag->identities, digest_span(&identity), &index, err));
	if (index == bag->counts.count)
		TRY(vector_add(&bag->counts, err, 0));
	bag->counts.items[index]++;
	return 0;
}

bool entry_bag_take(struct entry_bag *bag, const struct manifest_entry *entry)
{
	struct digest identity;
	size_t index;

	if (!bag->counts.count)
		return false;
	identity = entry_identity(entry);
	index = map_find(&bag->identities, digest_span(&identity));
	if (index == MAP_ABSENT || !bag->counts.items[index])
		return false;
	bag->counts.items[index]--;
	return true;
}

void entry_bag_release(struct entry_bag *bag)
{
	map_release(&bag->identities);
	vector_release(&bag->counts);
}
