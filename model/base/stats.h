/* Process-wide counts of work done, which tests and users read. */
#pragma once

#include "model/base/macros.h"

enum counter {
	COUNT_STORAGE_OPENS,
	COUNT_STORAGE_BYTES_READ,
	COUNT_STORAGE_LISTINGS,
	COUNT_HTTP_REQUESTS,
	COUNT_METADATA_FILES_PARSED,
	COUNT_SNAPSHOTS_INDEXED,
	COUNT_MANIFEST_LISTS_PARSED,
	COUNT_MANIFESTS_PARSED,
	COUNT_DATA_FILES_SCANNED,
	COUNT_DATA_FILES_REVISITED,
	COUNT_DELETE_FILES_SCANNED,
	COUNT_LISTINGS_BUILT,
	COUNT_REPORTS_RENDERED,
	COUNT_ROWS_RENDERED,
	COUNT_BYTES_SPILLED,
	COUNT_PASSTHROUGH_OPENS,
	/* These go down as well. */
	COUNT_INODES,
	COUNT_TABLE_VERSIONS,
	COUNT_OPEN_SCANS,
	COUNTER_KINDS
};

void stats_add(enum counter counter, int64_t amount);
int64_t stats_get(enum counter counter);
const char *stats_name(enum counter counter);
