/*
 * What statistics say about one column in some set of rows: a manifest's, a
 * file's, a row group's or a page's. All zeros says nothing, and whoever fills
 * one sets a member only when sure of it, since rows are skipped on its word.
 */
#pragma once

#include "model/types/value.h"

struct bounds {
	/*
	 * Every value that is neither null nor NaN lies between these, both
	 * included, though none need equal them. They are held as the wanted
	 * column's type is, and are never NaN. Bytes are in unsigned order,
	 * and the two zeros are equal.
	 */
	bool has_lower, has_upper;
	struct value lower, upper;

	bool no_nulls, no_nans;
	bool no_values; /* every row is null or NaN */
};
