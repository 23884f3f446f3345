/* A multiset of manifests or of their entries, by identity. Starts zeroed. */
#pragma once

#include "model/manifest/manifest_entry.h"

struct bag {
	struct map identities;
	VECTOR(size_t) counts;
};

MUST_CHECK int bag_add(struct bag *bag, struct digest identity,
		       struct error *err);

/* Removes one copy. False if there is none. */
bool bag_take(struct bag *bag, struct digest identity);

/* The same, sparing the digest where the bag was never filled. */
static inline bool bag_take_entry(struct bag *bag,
				  const struct manifest_entry *entry)
{
	return bag->counts.count && bag_take(bag, entry_identity(entry));
}

void bag_release(struct bag *bag);
