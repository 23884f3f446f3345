/* From Parquet's statistics to bounds. */
#pragma once

#include "model/format/parquet/writer.h"
#include "model/types/bounds.h"

/* What it takes to understand one leaf's statistics. */
struct statistics_key {
	const struct origin *origin; /* outside all lists */
	struct type wanted;
	struct trust trust;
	struct arena *arena; /* takes the bytes of bounds */
};

/* What a chunk or a page records. Counts are -1 if it does not. */
struct statistics {
	struct span min, max; /* NULL if absent or not to be trusted */
	bool is_max_exact;
	int64_t null_count, nan_count;
};

/* From a Statistics struct, which may be empty. */
struct statistics statistics_parse(const struct thrift *raw,
				   struct trust trust);

/* Fills a zeroed `out`. */
MUST_CHECK int statistics_bounds(const struct statistics_key *key,
				 const struct statistics *statistics,
				 uint64_t rows, struct bounds *out,
				 struct error *err);
