/*
 * Keeping the loaded tables up to date, on a few threads however many there
 * are. One thread calls all of this.
 */
#pragma once

#include "model/base/crew.h"
#include "model/catalog/table.h"

struct tree;

/* A table that the tree knows. */
struct tree_table {
	struct digest identity;
	struct table *table;

	/* Guarded by the tree's lock. */
	struct tree_table *next; /* in the queue */
	bool is_due;		 /* a refresh is wanted that has not begun */
	bool is_busy;		 /* it is queued, or being refreshed */

	/* Its last good version could not be loaded again. The refresher's. */
	bool is_failing;
};

/* Starts zeroed. */
struct refresher {
	struct crew crew;
	uint64_t slice; /* of the interval; counts up */
	int64_t slice_ends_ms;

	/* Guarded by the tree's lock. */
	struct tree_table *first, *last;
	size_t busy_count;
};

/* Has every table checked at once. */
void refresh_everything(struct tree *tree);

/*
 * Starts the checks that are due, and forgets tables that nothing uses. Gives
 * the time, on the steady clock, at which to call again.
 */
int64_t refresh_tend(struct tree *tree, int64_t now_ms);

/* Waits for the checks that have been started. */
void refresh_await(struct tree *tree);

void tree_table_free(struct tree_table *entry);
