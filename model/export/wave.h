/* The row groups of a few tasks, made side by side. */
#pragma once

#include "model/export/group.h"

/* What all the waves of an export share. */
struct wave_plan {
	const struct scan *scan;
	struct target_schema schema;
	bool has_change; /* as in struct group_request */
	struct spill *pages;
	size_t threads;
	bool has_habits; /* the schema follows a file's: see borrow_habits() */
};

/* Either may stay closed. */
struct wave_task {
	struct task_reader reader;
	struct task_reader bare; /* reads only what tells which rows count */
	bool has_rows;
};

struct wave_group {
	size_t task, part; /* the task counts from the wave's first */
	enum share share;
	struct loose_group loose; /* may have no rows */
};

/* Set the first three, and zero the rest. */
struct wave {
	struct wave_plan *plan;
	size_t first_task, task_count;

	struct scan bare_scan;
	struct wave_task *tasks;
	VECTOR(struct wave_group) groups; /* in order */
};

MUST_CHECK int wave_make(struct wave *wave, struct error *err);
void wave_release(struct wave *wave);
