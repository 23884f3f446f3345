/* What a scan's rows are handed to. */
#pragma once

#include "model/scan/row_digest.h"
#include "model/scan/scan.h"

struct scan_position {
	size_t task;
	uint64_t row; /* in the task's file, deleted ones included */
};

struct scan_rows {
	struct row_set rows;
	struct scan_position start; /* of slot 0 */
	const struct manifest_entry *entry;
	enum change change;
	struct buffer *scratch; /* this thread's, kept between calls */
	/* Only for a sink with a notebook. If set, `rows` has slots alone. */
	const struct notes *notes;
};

/* The part of a sink's work that depends on a row, and not on its task. */
struct note_taker {
	struct notebook *notebook; /* NULL takes no notes; see notebook.h */
	struct digest identity;	   /* among those that share the notebook */
	/* Appends some bytes for each row, and to `ends` a size_t for each. */
	int (*take)(const void *context, const struct scan_rows *rows,
		    struct buffer *out, struct buffer *ends, struct error *err);
	const void *context;
};

/*
 * Called from several threads at once, and perhaps twice for the same rows, so
 * a call must have no effect but its output.
 */
struct scan_sink {
	/* Appends what the rows become: text, say. */
	int (*convert)(const void *context, const struct scan_rows *rows,
		       struct buffer *out, struct error *err);
	/* Optional. Gives 1 with the length of a task's output, to skip it. */
	int (*recall)(const void *context, size_t task, uint64_t *len,
		      struct error *err);
	const void *context;
	struct note_taker taker; /* optional */
};
