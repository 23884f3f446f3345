/* What partition values say about the rows that a filter wants. */
#pragma once

#include "model/filter/expression.h"
#include "model/table/partition.h"

/* False only if no row of that partition can match. */
bool predicate_may_match_partition(const struct predicate *predicate,
				   const struct spec *spec,
				   const struct partition *partition);

/* The same for a manifest, given a summary for each of the spec's fields. */
bool predicate_may_match_summaries(const struct predicate *predicate,
				   const struct partition_type *type,
				   const struct partition_summary *summaries);
