#include "model/scan/updates.h"

#include "model/scan/merged_pipeline.h"
#include "model/scan/noted_digests.h"
#include "model/scan/pairing.h"

struct marker {
	struct scan whole; /* owns the tasks that the plan had */

	struct scan keys; /* borrows the tasks of commits with both changes */
	VECTOR(struct pairing_source) sources; /* for each of those */
	VECTOR(roaring_bitmap_t *) paired;     /* likewise; NULL for no rows */
	struct spool spool;
};

static void marker_release(struct marker *m)
{
	for (size_t i = 0; i < m->paired.count; i++)
		bitmap_free(m->paired.items[i]);
	for (size_t i = 0; i < m->whole.tasks.count; i++)
		scan_task_release(&m->whole.tasks.items[i]);
	vector_release(&m->whole.tasks);
	vector_release(&m->paired);
	vector_release(&m->sources);
	vector_release(&m->keys.tasks);
	arena_release(&m->keys.arena);
	spool_release(&m->spool);
}

static int digest_keys(const struct scan *scan, struct scan_rows rows,
		       struct error *err)
{
	SCOPED(row_view_release) struct row_view view = { 0 };

	return rows.notes ? notes_get_digests(&rows, err) :
			    pairing_take_keys(scan, &rows, &view, err);
}

static int take_notes(const void *scan, const struct scan_rows *rows,
		      struct buffer *out, struct buffer *ends,
		      struct error *err)
{
	TRY(digest_keys(scan, *rows, err));
	return notes_put_digests(rows, out, ends, err);
}

static int put_keys(const void *scan, const struct scan_rows *rows,
		    struct buffer *out, struct error *err)
{
	const struct digest *digests;

	TRY(digest_keys(scan, *rows, err));
	digests = buffer_items(rows->scratch);
	for (size_t i = 0; i < rows->rows.count; i++) {
		const struct spool_record record = {
			digests[i], (uint32_t)rows->start.task,
			(uint32_t)(rows->start.row + rows->rows.slots[i])
		};

		buffer_append(out, &record, sizeof(record));
	}
	return buffer_check(out, err);
}

static int mark_pair(void *context, const struct spool_record *deleted,
		     const struct spool_record *inserted, struct error *err)
{
	roaring_bitmap_t **paired = ((struct marker *)context)->paired.items;

	TRY(bitmap_add_row(&paired[deleted->task], deleted->row, err));
	return bitmap_add_row(&paired[inserted->task], inserted->row, err);
}

static int add_source(struct marker *m, const struct scan_task *task,
		      struct error *err)
{
	TRY(vector_add(&m->keys.tasks, err, *task));
	TRY(vector_add(&m->paired, err, NULL));
	return vector_add(&m->sources, err,
			  (struct pairing_source){ .commit = task->commit,
						   .change = task->change });
}

static int find_pairs(struct marker *m, struct notebook *notebook,
		      struct error *err)
{
	const struct scan_sink sink = {
		.convert = put_keys,
		.context = &m->keys,
		.taker = { notebook, digest_of(SPAN("pairs")), take_notes,
			   &m->keys },
	};
	const size_t memory_bytes = m->whole.context->io.env->memory_bytes;

	m->keys = scan_without_tasks(&m->whole);
	m->spool.max_bytes = memory_bytes / 8;
	for (size_t at = 0, end = 0; at < m->whole.tasks.count; at = end) {
		bool has_both = scan_pass_commit(&m->whole, &end);

		for (; has_both && at < end; at++)
			TRY(add_source(m, &m->whole.tasks.items[at], err));
	}
	TRY(pairing_narrow(&m->keys, err));
	TRY(merged_pipeline_spool(&m->keys, sink, &m->spool, err));
	return pairing_run(&(struct pairing){ .keys = &m->spool,
					      .sources = m->sources.items,
					      .max_bytes = memory_bytes / 8,
					      .take = mark_pair,
					      .context = m },
			   err);
}

static enum change before_pairing(enum change change)
{
	if (change == CHANGE_UPDATE_BEFORE)
		return CHANGE_DELETE;
	return change == CHANGE_UPDATE_AFTER ? CHANGE_INSERT : change;
}

/* Adds those of a task's rows that have `change`. `paired` may be NULL. */
static int add_part(struct scan *scan, const struct scan_task *whole,
		    const roaring_bitmap_t *paired, enum change change,
		    struct error *err)
{
	const struct selection *side = selection_for(scan->selection, change);
	const bool is_update = change != before_pairing(change);
	const roaring_bitmap_t *only = is_update ? paired : whole->only;
	struct scan_task part = *whole, *added;

	if (whole->change != before_pairing(change) ||
	    (side->filter && expression_is_false(side->filter->expression)))
		return 0;
	if (is_update ? !paired : paired && roaring_bitmap_equals(only, paired))
		return 0;
	part.only = part.except = NULL;
	part.change = change;
	/* A filter on the change type could not be applied until now. */
	part.keys_were_read |= part.revisit;
	part.revisit &= side == scan->selection;
	TRY(vector_add(&scan->tasks, err, part));
	added = &scan->tasks.items[scan->tasks.count - 1];
	TRY(bitmap_add(&added->only, only, err));
	if (paired && !is_update)
		roaring_bitmap_andnot_inplace(added->only, paired);
	return bitmap_add(&added->except, whole->except, err);
}

/* `paired` is NULL, or has an item for each of the commit's tasks. */
static int add_commit(struct scan *scan, const struct scan_task *tasks,
		      size_t count, roaring_bitmap_t *const *paired,
		      struct error *err)
{
	static const enum change order[] = { CHANGE_DELETE,
					     CHANGE_UPDATE_BEFORE,
					     CHANGE_UPDATE_AFTER,
					     CHANGE_INSERT };

	for (size_t k = 0; k < COUNT_OF(order); k++)
		for (size_t i = 0; i < count; i++)
			TRY(add_part(scan, &tasks[i], paired ? paired[i] : NULL,
				     order[k], err));
	return 0;
}

int updates_mark(struct scan *scan, const struct selection *selection,
		 struct notebook *notebook, struct error *err)
{
	SCOPED(marker_release) struct marker m = { 0 };
	size_t source = 0;

	if (selection == scan->selection)
		return 0;
	m.whole = scan_without_tasks(scan);
	/* The two have one owner, so the scan's hold is on either. */
	scan->selection = selection;
	/* Batches point at tasks, which all have one change, so none moves. */
	if (scan->batches)
		return 0;
	m.whole.tasks = scan->tasks;
	memset(&scan->tasks, 0, sizeof(scan->tasks));
	TRY(find_pairs(&m, notebook, err));
	for (size_t at = 0, end = 0; at < m.whole.tasks.count; at = end) {
		bool has_both = scan_pass_commit(&m.whole, &end);

		TRY(add_commit(scan, m.whole.tasks.items + at, end - at,
			       has_both ? m.paired.items + source : NULL, err));
		source += has_both ? end - at : 0;
	}
	return 0;
}
