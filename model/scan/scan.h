/* A plan for reading: which files, in what order, and which rows of each. */
#pragma once

#include "model/filter/selection.h"
#include "model/scan/position_deletes.h"

/* The rows of a file that meet every condition that is set. */
struct scan_task {
	const struct manifest_entry *entry;
	const struct delete_index *live_under;
	/* Optional: where to find what that index's equality deletes remove. */
	const struct batched_file *batched;
	roaring_bitmap_t *only, *except; /* owned by the scan */
	uint32_t commit; /* in a changelog, whose change it is */
	enum change change;
	/* An earlier read has settled `only`, so no filter need be applied. */
	bool revisit;
	bool keys_were_read; /* so the file has been counted as scanned */
};

/* A memo. */
struct scan {
	struct memo memo;
	struct table_context *context;
	const struct schema *schema;
	const struct selection *selection; /* a hold, or NULL */
	/* Of the rows: the schema's, the selection's or a delete file's own. */
	struct field columns;
	/* The same, each inside the structs that hold it in a file. */
	struct field wanted;
	bool requires_nothing; /* see scan_make_optional() */
	VECTOR(struct scan_task) tasks;
	bool depends_on_version; /* and not just on what its tasks name */
	bool is_counted;
	uint64_t row_count; /* if so */

	struct key_batch *batches;
	struct memo_holds held; /* the memos that tasks point into */
	struct arena arena;
};

struct scan_query {
	struct fileset_query files;  /* `content` and `filter` are ignored */
	const struct schema *schema; /* one of the context's */
	const struct selection *selection; /* optional */
};

/* Holds the plan for a snapshot's rows, until memo_drop(). */
MUST_CHECK int scan_get(const struct scan_query *query, const struct scan **out,
			struct error *err);

/*
 * Gives 1 with a digest of all that a task's rows depend on, which stays the
 * same from one snapshot to the next. Gives 0 for the tasks of a diff or a
 * limit.
 */
MUST_CHECK int scan_task_identity(const struct scan *scan,
				  const struct scan_task *task,
				  struct digest *out, struct error *err);

/* The filter that the task's rows have yet to pass, or NULL. */
static inline const struct filter *
scan_task_filter(const struct scan *scan, const struct scan_task *task)
{
	return task->revisit ? NULL :
			       selection_filter(selection_for(scan->selection,
							      task->change));
}

/* A plan that borrows all but its tasks, which the caller fills in and ends. */
static inline struct scan scan_without_tasks(const struct scan *scan)
{
	return (struct scan){ .context = scan->context,
			      .schema = scan->schema,
			      .selection = scan->selection,
			      .columns = scan->columns,
			      .wanted = scan->wanted,
			      .requires_nothing = scan->requires_nothing };
}

/* For planners. What scan_keep_files() gives is held as long as the scan. */
void scan_init(struct scan *scan, const struct table_context *context,
	       const struct schema *schema, const struct selection *selection);

/* Lets files lack required columns, as those of another schema may. */
MUST_CHECK int scan_make_optional(struct scan *scan, struct error *err);

MUST_CHECK int scan_keep_files(struct scan *scan,
			       const struct fileset_query *query,
			       const struct fileset **out, struct error *err);

/* Gives an empty scan a task like `task` for the live rows of each file. */
MUST_CHECK int scan_add_files(struct scan *scan, const struct fileset *set,
			      const struct snapshot *snapshot,
			      struct scan_task task, struct error *err);

/* Moves *end past the next commit's tasks. True if they have both changes. */
bool scan_pass_commit(const struct scan *scan, size_t *end);

/* Tells the cache what a finished plan owns. */
void scan_count_bytes(struct scan *scan);

void scan_task_release(struct scan_task *task);
void scan_clear(void *value);
