/* The edits of a diff, or of a log's commits, in the order of their rows. */
#pragma once

#include "fs/report/answer.h"
#include "fs/report/edit_rows.h"
#include "model/scan/changelog.h"

/* A diff is commit 0, and `task` counts from a commit's first. */
struct edit_position {
	size_t commit, task;
	uint64_t row;
};

/* Set the first two or not, and zero the rest. It must not move once open. */
struct edit_walk {
	struct edit_position from;
	bool counts_repeats;

	struct answer answer;
	struct changelog log; /* unused in a diff */
	VECTOR(struct edit_commit) commits;
	uint64_t repeated_keys; /* so far */

	/* Holds on the commits up to `run_end`, and on those at either end. */
	const struct scan *run, *before, *last, *after;
	size_t run_end;
	struct edit_rows *rows; /* of some of the run, up to `from` */
};

/* Reads no data. `subject` is borrowed, and has a key or identifier fields. */
MUST_CHECK int edit_walk_open(struct edit_walk *walk,
			      const struct subject *subject, struct error *err);

/* Gives 1, or 0 at the end. */
MUST_CHECK int edit_walk_next(struct edit_walk *walk, struct edit *out,
			      struct error *err);

/* Where a walk that starts with the latest edit would be `from`. */
struct edit_position edit_walk_position(const struct edit_walk *walk,
					const struct edit *latest);

void edit_walk_release(struct edit_walk *walk);
