/* A snapshot's files, added up by partition. */
#pragma once

#include "fs/report/report.h"

/* Arrays are by `enum entry_content`. Sums may be UNKNOWN. */
struct partition_total {
	const struct partition *partition;
	int64_t files[CONTENT_KINDS], records[CONTENT_KINDS];
	int64_t data_bytes;
	int64_t small_files; /* data files under the given size */
};

/* Starts zeroed. */
struct partition_totals {
	const struct fileset *set;
	VECTOR(struct partition_total) all; /* by path */
};

MUST_CHECK int partition_totals_load(struct partition_totals *totals,
				     const struct table_context *context,
				     const struct snapshot *snapshot,
				     int64_t small_bytes, struct error *err);
void partition_totals_release(struct partition_totals *totals);
