/* What storage really holds under a table's folder. */
#pragma once

#include "model/maintenance/reachable.h"

struct inventory_file {
	const char *location; /* as `struct reach_file` has it */
	uint64_t size_bytes;
	int64_t modified_ms;
};

/* Starts zeroed. */
struct inventory {
	struct map locations; /* numbers the files */
	VECTOR(struct inventory_file) files;
	struct buffer root;
};

MUST_CHECK int inventory_take(struct inventory *inventory,
			      const struct layout *layout, struct error *err);

/* Gives 1 if a file that a snapshot reaches is not in storage. */
MUST_CHECK int inventory_lacks(const struct inventory *inventory,
			       const struct layout *layout,
			       const struct reach_file *file,
			       struct error *err);

/*
 * Leaves only the files that nothing in `metadata` names, sorted. It drops
 * hidden files too, and all that lies in the folder of another table.
 */
MUST_CHECK int inventory_keep_unreferenced(struct inventory *inventory,
					   const struct metadata *metadata,
					   const struct reach *reach,
					   struct error *err);

void inventory_release(struct inventory *inventory);
