/*
 * The files that come and go between two snapshots, and the rows that do. A
 * diff is one step, and a changelog plans many in a row at once.
 */
#pragma once

#include "model/scan/diff.h"
#include "model/scan/notebook.h"

/* Set `diff`, and perhaps `keeps_rows`; zero the rest. */
struct step {
	struct diff_query diff;
	bool keeps_rows; /* it is trusted to change files only */
	/* By change: those of both contents that are removed, and added. */
	const struct fileset *files[CHANGE_INSERT + 1];
};

MUST_CHECK int step_load(struct step *step, struct error *err);

/*
 * Whether files that a loaded step keeps get other row ids, as in the first
 * commit under version 3, and the question can tell. It must be planned alone.
 */
bool step_renumbers(const struct step *step);

/* About the memory that a loaded step takes while it is planned. */
size_t step_bytes(const struct step *step);

void step_release(struct step *step);

/* Each step starts where the one before ends. Only a lone one may have NULL. */
struct steps {
	const struct step *items;
	size_t count;
	uint32_t first_commit; /* what the first one's tasks are marked with */
	struct notebook *notebook; /* optional */
	/* What they load is not worth a place in the cache. */
	bool are_passing;
};

/*
 * Adds the tasks of loaded steps to a scan: for each, the rows that go and then
 * those that come, with none cancelled. `old_files` is optional, and starts as
 * 0. It gains the files from before the first step that had to be searched, or
 * that lose or regain rows.
 */
MUST_CHECK int steps_plan(struct scan *scan, struct steps steps,
			  size_t *old_files, struct error *err);
