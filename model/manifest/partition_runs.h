/*
 * Where a partition's files are in a manifest. Visiting every partition folder
 * must not cost each of them all the entries, so a large manifest is indexed.
 */
#pragma once

#include "model/manifest/manifest.h"

/* Neighbouring entries of one manifest. */
struct entry_run {
	size_t start, end;
};

struct entry_runs {
	struct entry_run *items;
	size_t count, capacity;
};

/*
 * Replaces `out` by the entries at or below the K=V steps of `path`, in the
 * manifest's order. An empty path has them all.
 */
MUST_CHECK int partition_runs_find(const struct table_context *context,
				   const struct manifest *manifest,
				   struct span path, struct entry_runs *out,
				   struct error *err);
