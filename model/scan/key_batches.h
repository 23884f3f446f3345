/*
 * A scan meets its partitions in any order, so it needs all of their equality
 * tables at once. Where those would not fit in memory, or would cost more than
 * the rows, its files are put in batches instead. The first task that needs a
 * batch finds the dead rows of all its files, and only those are kept.
 */
#pragma once

#include "model/scan/scan.h"

/* Sets `batched` where it pays. The tasks' entries are in `set`'s order. */
MUST_CHECK int key_batches_plan(struct scan *scan, const struct fileset *set,
				struct error *err);

/* Adds to *rows, which may be NULL, those that equality deletes remove. */
MUST_CHECK int key_batch_add_dead(const struct batched_file *file,
				  roaring_bitmap_t **rows, struct error *err);

/* Ends a scan's list of batches. Accepts NULL. */
void key_batches_release(struct key_batch *batches);
