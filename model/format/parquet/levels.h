/*
 * From repetition and definition levels to the nulls and lengths of columns.
 * See struct origin for what an entry's two levels mean to each field.
 */
#pragma once

#include "model/format/parquet/schema.h"
#include "model/types/column.h"

/* One leaf's entries for a batch of whole rows. */
struct levels {
	size_t count;
	struct buffer repetitions; /* a byte each; empty outside all lists */
	struct buffer definitions; /* a byte each */
	size_t value_count;	   /* entries that are fully defined */
};

/* Sets `count` and `valid` of the leaf's column, or of one above it. */
MUST_CHECK int levels_mark_nulls(const struct levels *levels,
				 const struct origin *origin,
				 struct column *column, struct error *err);

/* Then sets `values` of a list or a map. */
MUST_CHECK int levels_slice(const struct levels *levels,
			    const struct origin *origin, struct column *column,
			    struct error *err);

/* Whether two leaves tell the same of all fields down to these two levels. */
bool levels_agree(const struct levels *a, const struct levels *b,
		  unsigned repetition, unsigned definition);
