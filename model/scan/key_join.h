/* Which deleted keys meet which rows, for any number of either. */
#pragma once

#include "model/scan/followed_file.h"
#include "model/scan/spool.h"

/* A key's digest also covers the group of delete files that it is tried in. */
struct key_join {
	const struct delete_index *index;
	struct followed_file *files;
	const struct spool *keys; /* `task` is a place in the index */
	const struct spool *rows; /* `task` is a place in `files` */
	size_t memory_bytes, threads;
};

/*
 * Adds erasures to the files. A row is left out of one where an older delete
 * of its key lasts at least as long, so a key that every commit deletes costs
 * no more than its rows.
 */
MUST_CHECK int key_join_run(const struct key_join *join, struct error *err);
