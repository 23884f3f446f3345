/* Testing a column of values against a predicate. */
#pragma once

#include "model/base/vector.h"
#include "model/filter/expression.h"
#include "model/types/column.h"

/* What a predicate makes of each entry of the dictionary that it last met. */
struct entry_matches {
	const struct predicate *predicate;
	struct dictionary *dictionary; /* a reference */
	struct buffer matches;
};

/* One thread's memory of dictionaries. Starts zeroed. */
struct row_filter {
	VECTOR(struct entry_matches) known;
};

/* Sets `out` to 0 or 1 by slot. `predicate` must outlive `filter`. */
MUST_CHECK int row_filter_test(struct row_filter *filter,
			       const struct predicate *predicate,
			       const struct column *column, uint8_t *out,
			       struct error *err);

/* Likewise for a column whose slots are all `constant`, or else null. */
void row_filter_test_constant(const struct predicate *predicate,
			      struct value constant,
			      const struct column *column, uint8_t *out);

/*
 * Sets `count` bytes of `out` to what the expression makes of the like that
 * `test` gives for its predicates.
 */
MUST_CHECK int
row_filter_combine(const struct expression *expression, size_t count,
		   int (*test)(void *context, const struct predicate *predicate,
			       uint8_t *out, struct error *err),
		   void *context, uint8_t *out, struct error *err);

void row_filter_release(struct row_filter *filter);
