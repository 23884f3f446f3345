/* Changed rows as text, each with the row of the same key that it replaces. */
#pragma once

#include "fs/report/lines.h"

/* The tasks of some whole commits, which it borrows. */
struct edit_range {
	const struct scan *scan; /* NULL if there are none */
	size_t first, end;
};

struct edit_commit {
	bool may_pair;	/* or else its rows are spelled only as keys */
	bool continues; /* as in struct pairing_source */
};

/* All that it points to must outlive the rows. */
struct edit_query {
	enum text_style style;
	struct edit_range own;
	/* The commits on either side, whose rows are wanted only as partners.
	 */
	struct edit_range before, after;
	const struct edit_commit *commits; /* by a task's `commit` */
	/* Skips what comes before this, where task 0 is `own.first`. */
	struct scan_position from;
	bool counts_repeats;
	struct notebook *notebook; /* optional */
};

/* Valid until the next. */
struct edit {
	const struct scan_task *task;
	uint64_t row;
	/* DELETE, INSERT or UPDATE_AFTER; NONE for a row that is no edit. */
	enum change change;
	/* Lines of TSV, without their ends. Only an update has the last two. */
	struct span key, old_cells, new_cells;
	bool is_last; /* of those that have been read so far */
};

struct edit_rows;

/* If any row may pair, or repeats are counted, this reads them all. */
MUST_CHECK int edit_rows_new(struct edit_rows **out,
			     const struct edit_query *query, struct error *err);

/* Gives 1, or 0 at the end. */
MUST_CHECK int edit_rows_next(struct edit_rows *rows, struct edit *out,
			      struct error *err);

uint64_t edit_rows_repeated_keys(const struct edit_rows *rows);

/* Accepts NULL. */
void edit_rows_free(struct edit_rows *rows);
DEFINE_RELEASE(edit_rows_release, struct edit_rows, edit_rows_free)
