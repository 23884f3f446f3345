/* Numbers by digest. Starts zeroed. */
#pragma once

#include "model/base/error.h"
#include "model/base/hash.h"

struct digest_slot {
	struct digest digest;
	uint64_t value; /* 0 in an empty slot, so a user must never store 0 */
};

struct digest_table {
	struct digest_slot *slots;
	size_t slot_count;
	size_t count;
};

/* The digest's slot, or the empty one where it would go. Needs some room. */
static inline struct digest_slot *
digest_table_probe(const struct digest_table *table, struct digest digest)
{
	for (size_t i = digest.low;; i++) {
		struct digest_slot *slot =
			&table->slots[i & (table->slot_count - 1)];

		if (!slot->value || digest_equal(slot->digest, digest))
			return slot;
	}
}

/* As digest_table_probe(), claiming the slot. The caller sets its value. */
static inline struct digest_slot *digest_table_claim(struct digest_table *table,
						     struct digest digest)
{
	struct digest_slot *slot = digest_table_probe(table, digest);

	table->count += !slot->value;
	slot->digest = digest;
	return slot;
}

/* Makes room for `more` claims. */
MUST_CHECK int digest_table_reserve(struct digest_table *table, size_t more,
				    struct error *err);

void digest_table_release(struct digest_table *table);
