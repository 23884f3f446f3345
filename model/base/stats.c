#include "model/base/stats.h"

#include <stdatomic.h>

static _Atomic int64_t counts[COUNTER_KINDS];

static const char *const names[COUNTER_KINDS] = {
	[COUNT_STORAGE_OPENS] = "storage_opens",
	[COUNT_STORAGE_BYTES_READ] = "storage_bytes_read",
	[COUNT_STORAGE_LISTINGS] = "storage_listings",
	[COUNT_HTTP_REQUESTS] = "http_requests",
	[COUNT_METADATA_FILES_PARSED] = "metadata_files_parsed",
	[COUNT_SNAPSHOTS_INDEXED] = "snapshots_indexed",
	[COUNT_MANIFEST_LISTS_PARSED] = "manifest_lists_parsed",
	[COUNT_MANIFESTS_PARSED] = "manifests_parsed",
	[COUNT_DATA_FILES_SCANNED] = "data_files_scanned",
	[COUNT_DATA_FILES_REVISITED] = "data_files_revisited",
	[COUNT_DELETE_FILES_SCANNED] = "delete_files_scanned",
	[COUNT_PARTS_PRUNED] = "parts_pruned",
	[COUNT_PAGES_UNPACKED] = "pages_unpacked",
	[COUNT_ROWS_DECODED] = "rows_decoded",
	[COUNT_VALUES_TESTED] = "values_tested",
	[COUNT_LISTINGS_BUILT] = "listings_built",
	[COUNT_REPORTS_RENDERED] = "reports_rendered",
	[COUNT_ROWS_RENDERED] = "rows_rendered",
	[COUNT_BYTES_SPILLED] = "bytes_spilled",
	[COUNT_PASSTHROUGH_OPENS] = "passthrough_opens",
	[COUNT_REFRESHES] = "refreshes",
	[COUNT_INODES] = "inodes",
	[COUNT_TABLE_VERSIONS] = "table_versions",
	[COUNT_OPEN_SCANS] = "open_scans",
};

void stats_add(enum counter counter, int64_t amount)
{
	atomic_fetch_add_explicit(&counts[counter], amount,
				  memory_order_relaxed);
}

int64_t stats_get(enum counter counter)
{
	return atomic_load_explicit(&counts[counter], memory_order_relaxed);
}

const char *stats_name(enum counter counter)
{
	return names[counter];
}
