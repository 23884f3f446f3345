/* What storage really holds under a table's folder. */
#pragma once

#include "model/maintenance/reachable.h"

struct listed_file {
	const char *location; /* as `struct reach_file` has it */
	uint64_t size_bytes;
	int64_t modified_ms;
};

/* Starts zeroed. */
struct storage_listing {
	struct map locations; /* numbers the files */
	VECTOR(struct listed_file) files;
	struct buffer root;
};

MUST_CHECK int storage_listing_take(struct storage_listing *listing,
				    const struct table_context *context,
				    struct error *err);

/*
 * Leaves only the files that nothing in `metadata` names, sorted. It drops
 * hidden files too, and all that lies in the folder of another table.
 */
MUST_CHECK int storage_listing_keep_unreferenced(
	struct storage_listing *listing, const struct metadata *metadata,
	const struct reachable *reachable, struct error *err);

void storage_listing_release(struct storage_listing *listing);
