/* From ORC's statistics to bounds. */
#pragma once

#include "model/format/orc/tail.h"
#include "model/types/bounds.h"

/* What it takes to understand one column's statistics. */
struct orc_statistics_key {
	const struct orc_writer *writer;
	const struct projection *column;
	bool in_utc;	     /* the writer's clock is known to have been */
	struct arena *arena; /* takes the bytes of bounds */
};

/* Fills a zeroed `out` from a ColumnStatistics message about `rows` rows. */
MUST_CHECK int orc_statistics_bounds(const struct orc_statistics_key *key,
				     struct span message, uint64_t rows,
				     struct bounds *out, struct error *err);
