/* A multiset of manifests or of their entries, by identity. Starts zeroed. */
#pragma once

#include "model/base/digest_table.h"
#include "model/manifest/manifest_entry.h"

struct multiset {
	struct digest_table copies;
};

MUST_CHECK int multiset_add(struct multiset *set, struct digest identity,
			    struct error *err);

/* Removes one copy. False if there is none. */
bool multiset_take(struct multiset *set, struct digest identity);

/* The same, sparing the digest where the set was never filled. */
static inline bool multiset_take_entry(struct multiset *set,
				       const struct manifest_entry *entry)
{
	return set->copies.count &&
	       multiset_take(set, manifest_entry_identity(entry));
}

void multiset_release(struct multiset *set);
