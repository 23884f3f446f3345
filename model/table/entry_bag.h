/* A multiset of manifest entries, by their identity. Starts zeroed. */
#pragma once

#include "model/table/entry.h"

struct entry_bag {
	struct map identities;
	VECTOR(size_t) counts;
};

MUST_CHECK int entry_bag_add(struct entry_bag *bag,
			     const struct manifest_entry *entry,
			     struct error *err);

/* Removes one like `entry`. False if there is none. */
bool entry_bag_take(struct entry_bag *bag, const struct manifest_entry *entry);

void entry_bag_release(struct entry_bag *bag);
