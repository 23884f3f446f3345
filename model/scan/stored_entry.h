/* What each task of a plan for stored/ knows beyond its manifest entry. */
#pragma once

#include "model/scan/position_deletes.h"

struct stored_entry {
	struct manifest_entry entry;
	struct span last_snapshot_id;
	/*
	 * The rows that the current snapshot has: all, or else these, if any.
	 */
	bool is_wholly_live;
	roaring_bitmap_t *live;
};

/* For the entry of such a task, which alone has `_live` and its like. */
static inline const struct stored_entry *
stored_entry_of(const struct manifest_entry *entry)
{
	return (const struct stored_entry *)entry;
}

static inline bool stored_entry_is_live(const struct stored_entry *entry,
					uint32_t position)
{
	return entry->is_wholly_live ||
	       (entry->live && roaring_bitmap_contains(entry->live, position));
}
