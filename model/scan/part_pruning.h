/* Which rows of a part a filter may match, by what the file records. */
#pragma once

#include "model/filter/selection.h"
#include "model/format/reader.h"

struct part_query {
	const struct reader *reader; /* with its index prepared */
	size_t part;
	const struct filter *filter;
	/* For each of the filter's columns, in the structs that hold it. */
	const struct projection *columns;
};

/*
 * Takes from `rows`, which are some of the part's, those that cannot match.
 * Gives 1 if statistics show that all of the part's rows do match.
 */
MUST_CHECK int part_prune(const struct part_query *query,
			  struct row_ranges *rows, struct error *err);
