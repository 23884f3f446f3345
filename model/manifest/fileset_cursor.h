/* Goes through a fileset's entries, and knows where each came from. */
#pragma once

#include "model/manifest/fileset.h"

/* Where to find what a manifest says about an entry beyond the entry itself. */
struct entry_origin {
	const struct manifest_file *manifest;
	size_t place; /* among its live entries */
};

/* Set `set`, and zero the rest. */
struct fileset_cursor {
	const struct fileset *set;
	const struct manifest_entry *entry;
	struct entry_origin origin;
	size_t entries_done, manifests_done;
};

/* Moves to the next entry. False if there is none. */
static inline bool fileset_next(struct fileset_cursor *at)
{
	const struct manifest_group *group =
		at->set->whole ? &at->set->whole->group : &at->set->group;

	if (at->entries_done == at->set->entries.count)
		return false;
	at->entry = at->set->entries.items[at->entries_done++];
	for (;; at->manifests_done++) {
		const struct manifest *manifest =
			group->manifests[at->manifests_done];

		at->origin = (struct entry_origin){
			group->files.items[at->manifests_done],
			((uintptr_t)at->entry -
			 (uintptr_t)manifest->entries.items) /
				sizeof(*at->entry)
		};
		if (at->origin.place < manifest->entries.count)
			return true;
	}
}

/* Its recorded rows, made safe to add up. For estimates only. */
static inline uint64_t manifest_entry_rows(const struct manifest_entry *entry)
{
	return MIN((uint64_t)MAX(entry->record_count, 0), UINT32_MAX);
}
