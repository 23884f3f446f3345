/* A plan for reading: which files, in what order, and which rows of each. */
#pragma once

#include "model/scan/position_deletes.h"

enum change {
	CHANGE_NONE,
	CHANGE_DELETE,
	CHANGE_INSERT
};

/* The rows of a file that meet every condition that is set. */
struct scan_task {
	const struct manifest_entry *entry;
	const struct delete_index *live_under;
	const struct delete_index *dead_under;
	roaring_bitmap_t *only; /* owned by the scan */
	enum change change;
	bool revisit; /* a diff has read the file once already */
};

/* A memo. */
struct scan {
	struct memo memo;
	struct table_context *context;
	const struct schema *schema;
	struct field columns; /* the schema's, or a delete file's own */
	VECTOR(struct scan_task) tasks;

	struct memo_holds held; /* the memos that tasks point into */
	struct arena arena;
};

struct scan_query {
	struct fileset_query files;  /* `content` is ignored */
	const struct schema *schema; /* one of the context's */
	const char *file;	     /* optional: only this recorded location */
};

/* Holds the plan for a snapshot's rows, until memo_drop(). */
MUST_CHECK int scan_get(const struct scan_query *query, const struct scan **out,
			struct error *err);

/*
 * Gives 1 with a digest of all that a task's rows depend on, which stays the
 * same from one snapshot to the next. Gives 0 for the tasks of a diff.
 */
MUST_CHECK int scan_task_identity(const struct scan *scan,
				  const struct scan_task *task,
				  struct digest *out, struct error *err);

/* For planners. What the two getters give is held as long as the scan. */
void scan_init(struct scan *scan, const struct table_context *context,
	       const struct schema *schema);

MUST_CHECK int scan_keep_files(struct scan *scan,
			       const struct fileset_query *query,
			       const struct fileset **out, struct error *err);
MUST_CHECK int scan_keep_deletes(struct scan *scan,
				 const struct snapshot *snapshot,
				 const struct delete_index **out,
				 struct error *err);
void scan_clear(void *value);
