/*
 * The tasks for files that are on both sides of a step, and lose or regain rows
 * in it. They come in the order of that side's manifests, which any commit may
 * merge or shuffle, so each manifest gets a roster of the files that ever turn.
 */
#pragma once

#include "model/scan/followed_files.h"

/* Set `all`, and zero the rest. */
struct shared_tasks {
	const struct followed_files *all;

	struct digest_table roster_of; /* by manifest: its place, plus one */
	VECTOR(struct roster) rosters;
	VECTOR(struct roster_member) members; /* of all rosters */
	VECTOR(struct dated_turn) calendar;   /* by snapshot */
	size_t today;			      /* the first that is not past */
	struct standing *standings;	      /* by file */
};

MUST_CHECK int shared_tasks_prepare(struct shared_tasks *shared,
				    struct steps steps, struct error *err);

/*
 * Adds tasks like `task` for the step that ends in that snapshot. `unshared` is
 * its files on that task's side alone. Steps must be taken in order.
 */
MUST_CHECK int shared_tasks_add(struct shared_tasks *shared, struct scan *scan,
				const struct fileset *unshared,
				struct scan_task task, uint32_t snapshot,
				struct error *err);

void shared_tasks_release(struct shared_tasks *shared);
