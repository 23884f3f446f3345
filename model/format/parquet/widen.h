/* From values as Parquet stores them to values as columns hold them. */
#pragma once

#include "model/format/parquet/schema.h"
#include "model/types/column.h"

/*
 * Appends `count` values of a fixed width to the column's `values`. INT96 comes
 * in the unit of `stored->type`. `plain` lies in a buffer, with its slack.
 */
MUST_CHECK int widen_fixed(struct column *out, const struct leaf_type *stored,
			   const char *plain, size_t count, struct error *err);

/* Appends the decimals that the slices of `arrays` hold. */
MUST_CHECK int widen_decimals(struct column *out, struct type type,
			      const struct column *arrays, size_t count,
			      struct error *err);
