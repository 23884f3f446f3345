/*
 * Each data file that any snapshot of one version names, once: all that still
 * holds a table's rows, live or not. A memo.
 */
#pragma once

#include "model/maintenance/reachable.h"
#include "model/manifest/fileset.h"

struct stored_file {
	/* As the newest snapshot that names the file has it. */
	struct manifest_entry entry;
	int128_t last_snapshot_id;
	size_t number; /* among the reachable files */
};

struct stored_files {
	/*
	 * Its entries are those of `files`, by the age of their last snapshots.
	 * It has no list and no group.
	 */
	struct fileset set;
	VECTOR(struct stored_file) files;
	size_t unpruned_count;

	const struct reachable *reachable;
	struct memo_holds held; /* the sets that the entries point into */
};

/*
 * Holds those that `filter`, which may be NULL, leaves, until memo_drop().
 * Fails if any manifest cannot be read, or may have been cut.
 */
MUST_CHECK int stored_files_get(const struct metadata *metadata,
				const struct filter *filter,
				const struct stored_files **out,
				struct error *err);

/* The file of the set's entry at that place. */
static inline const struct stored_file *
stored_file_at(const struct stored_files *stored, size_t index)
{
	return (const struct stored_file *)stored->set.entries.items[index];
}

/* For each reachable file, the refs whose history names it. Starts zeroed. */
struct keepers {
	uint64_t *bits;
	size_t words; /* for each file */
};

MUST_CHECK int keepers_find(struct keepers *out,
			    const struct metadata *metadata,
			    const struct reachable *reachable,
			    struct error *err);

/* `ref` is a place in the version's `named_refs`. */
static inline bool keepers_include(const struct keepers *keepers, size_t file,
				   size_t ref)
{
	return keepers->bits[file * keepers->words + ref / 64] >> ref % 64 & 1;
}

void keepers_release(struct keepers *keepers);
