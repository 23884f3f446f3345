/* A dry run of snapshot expiry. */
#pragma once

#include "model/maintenance/reachable.h"

/* Starts zeroed. */
struct expiry {
	const struct reachable *reachable;
	bool *retained; /* by the version's snapshots */
	/* None that is gone already. */
	VECTOR(const struct reachable_file *) removed;
};

/* The specification's retention, with `limit_ms` for every snapshot's age. */
MUST_CHECK int expiry_plan(struct expiry *expiry,
			   const struct metadata *metadata, int64_t limit_ms,
			   struct error *err);

void expiry_release(struct expiry *expiry);
