/* A set of a file's rows, as runs. Starts zeroed, and is a vector. */
#pragma once

#include "model/base/vector.h"

struct row_range {
	uint64_t begin;
	uint64_t end; /* the row after the last */
};

/* In order. None is empty, and none touches another. */
struct row_ranges {
	struct row_range *items;
	size_t count, capacity;
};

/* `range` may be empty, and must not begin before the last one does. */
MUST_CHECK int row_ranges_add(struct row_ranges *ranges, struct row_range range,
			      struct error *err);

/* The index of the first range that ends past `row`; the count if none does. */
size_t row_ranges_find(const struct row_ranges *ranges, uint64_t row);

bool row_ranges_overlap(const struct row_ranges *ranges,
			struct row_range range);

/* Adds those of `from` that lie `within`, as row_ranges_add() would. */
MUST_CHECK int row_ranges_copy(struct row_ranges *ranges,
			       const struct row_ranges *from,
			       struct row_range within, struct error *err);

/* Each replaces `ranges`. */
MUST_CHECK int row_ranges_intersect(struct row_ranges *ranges,
				    const struct row_ranges *other,
				    struct error *err);
MUST_CHECK int row_ranges_unite(struct row_ranges *ranges,
				const struct row_ranges *other,
				struct error *err);

uint64_t row_ranges_total(const struct row_ranges *ranges);
