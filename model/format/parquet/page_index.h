/* Where a chunk's data pages are, and what is recorded of each. */
#pragma once

#include "model/format/parquet/statistics.h"
#include "model/format/part_index.h"

struct page_place {
	struct file_range bytes; /* its header too */
	struct row_range rows;
};

struct page_places {
	struct page_place *items;
	size_t count, capacity;
};

/*
 * Fills the empty `out` from the offset index of a chunk that holds `rows`. It
 * stays empty if there is no index, or one that makes no sense.
 */
MUST_CHECK int page_places_read(struct page_places *out, struct file *file,
				const struct chunk *chunk,
				struct row_range rows, struct error *err);

/* From the column index, or else from page headers that are at hand. */
MUST_CHECK int page_bounds_read(struct page_list *out, struct file *file,
				const struct chunk *chunk,
				struct row_range rows,
				const struct statistics_key *key,
				struct error *err);
