/*
 * What all the readers of the mount may use between them, beyond the caches.
 * A process serves one mount, so there is one budget. Safe from any thread.
 *
 * Nobody ever waits for the budget. It pays only for what makes a reader
 * faster: threads beside its own, and work done ahead of it. A reader that is
 * refused goes on by itself, so none can starve another.
 */
#pragma once

#include "model/base/macros.h"

enum resource {
	BUDGET_FETCHED_BYTES, /* read ahead from remote storage */
	BUDGET_QUEUED_BYTES,  /* output that its reader has yet to take */
	BUDGET_STRIDE_BYTES,  /* text kept for readers who go backwards */
	BUDGET_SPOOLED_BYTES, /* the digests of diffs, until they spill */
	BUDGET_WORKING_THREADS,
	BUDGET_WAITING_THREADS, /* that mostly wait for the network */
	BUDGET_REFRESHING_THREADS,
	RESOURCE_KINDS
};

/* Sets the limits from the options `memory` and `threads`. */
void budget_set(size_t memory_bytes, size_t threads);

size_t budget_limit(enum resource resource);
size_t budget_used(enum resource resource);
size_t budget_left(enum resource resource);

/* Takes as much as is left up to `most`, but `least` in any case. */
size_t budget_take(enum resource resource, size_t least, size_t most);
void budget_give(enum resource resource, size_t amount);

/* Counts the caller among those who want the resource, or no longer. */
void budget_join(enum resource resource);
void budget_leave(enum resource resource);

/* An equal part of the limit for each of those, rounded up. */
size_t budget_share(enum resource resource);
