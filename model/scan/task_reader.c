#include "model/scan/task_reader.h"

#include "model/base/stats.h"
#include "model/format/part_index.h"
#include "model/scan/filter_rows.h"
#include "model/scan/key_batches.h"

/* What is known of a row. */
enum {
	DELETED = 1,
	LISTED = 2,
	FILTERED_OUT = 4
};

static int want_column(struct task_reader *reader, struct field column,
		       struct error *err)
{
	for (size_t k = reader->fields.count; k < reader->wanted.child_count;
	     k++)
		TRY(vector_add(&reader->fields, err,
			       reader->wanted.children[k]));
	if (reader->scan->requires_nothing) {
		column.required = false;
		TRY(field_make_optional(&column, &reader->file.arena, err));
	}
	TRY(vector_add(&reader->fields, err, column));
	reader->wanted.children = reader->fields.items;
	reader->wanted.child_count = reader->fields.count;
	return 0;
}

static int want_key_columns(struct task_reader *reader,
			    const struct equality_table *table,
			    struct error *err)
{
	for (size_t i = 0; i < table->key.count; i++)
		if (!field_find(&reader->wanted, table->key.ids[i]))
			TRY(want_column(reader, table->columns.children[i],
					err));
	return 0;
}

static int load_deletes(struct task_reader *reader, struct error *err)
{
	SCOPED(delete_match_release) struct delete_match match = { 0 };
	const struct scan *scan = reader->scan;
	const struct scan_task *task = reader->task;
	struct task_deletes *out = &reader->live_under;

	TRY(delete_index_match(task->live_under, task->entry, &match, err));
	if (match.positions.count)
		TRY(position_deletes_of(&out->positions, scan->context, &match,
					task->entry, &out->sources, err));
	TRY(bitmap_add(&out->positions, task->except, err));
	if (task->batched)
		return key_batch_add_dead(task->batched, &out->positions, err);
	for (size_t i = 0; i < match.equalities.count; i++) {
		TRY(vector_add(&out->equalities, err, NULL));
		TRY(equality_table_get(scan->context, scan->schema,
				       &match.equalities.items[i],
				       &out->equalities.items[i], err));
		TRY(want_key_columns(reader, out->equalities.items[i], err));
	}
	return 0;
}

static size_t filter_width(const struct task_reader *reader)
{
	return reader->filter ? reader->filter->columns.nested.child_count : 0;
}

static int want_filter_columns(struct task_reader *reader, struct error *err)
{
	for (size_t i = 0; i < filter_width(reader); i++)
		TRY(want_column(reader,
				reader->filter->columns.nested.children[i],
				err));
	return 0;
}

/* Where rows can be skipped, the filter's columns are read apart. */
static int plan_reading(struct task_reader *reader, struct error *err)
{
	struct reader *file = reader->file.reader;
	size_t width = filter_width(reader);

	reader->skips =
		!reader->scan->context->io.env->no_pruning && file->ops->skip;
	reader->columns = reader->filter_columns = reader->file.projection;
	if (!task_reader_scouts(reader))
		return 0;
	reader->columns.child_count -= width;
	reader->filter_columns.children += reader->columns.child_count;
	reader->filter_columns.child_count = width;
	return part_index_prepare(file, err);
}

int task_reader_open(struct task_reader *reader, const struct scan *scan,
		     const struct scan_task *task, struct error *err)
{
	reader->task = task;
	reader->scan = scan;
	reader->filter = scan_task_filter(scan, task);
	reader->wanted = scan->wanted;
	TRY(load_deletes(reader, err));
	TRY(want_filter_columns(reader, err));
	TRY(datafile_open(&reader->file, scan->context, task->entry,
			  &reader->wanted, err));
	TRY(datafile_blame(&reader->file, plan_reading(reader, err), err));
	if (task->entry->content != CONTENT_DATA)
		stats_add(COUNT_DELETE_FILES_SCANNED, 1);
	else
		stats_add(task->revisit || task->keys_were_read ?
				  COUNT_DATA_FILES_REVISITED :
				  COUNT_DATA_FILES_SCANNED,
			  1);
	return 0;
}

bool task_reader_may_keep(const struct task_reader *reader, uint64_t begin,
			  uint64_t end)
{
	roaring_uint32_iterator_t at;

	if (begin >= end || !reader->task->only)
		return begin < end;
	at = bitmap_seek(reader->task->only, begin);
	return at.has_value && at.current_value < end;
}

static void mark_positions(const roaring_bitmap_t *bitmap, uint64_t first_row,
			   size_t count, uint8_t mark, uint8_t *marks)
{
	if (!bitmap)
		return;
	for (roaring_uint32_iterator_t at = bitmap_seek(bitmap, first_row);
	     at.has_value && at.current_value - first_row < count;
	     roaring_advance_uint32_iterator(&at))
		marks[at.current_value - first_row] |= mark;
}

static int mark_deleted(const struct task_reader *reader,
			const struct row_set *all, uint64_t first_row,
			struct task_scratch *scratch, struct error *err)
{
	const struct task_deletes *deletes = &reader->live_under;
	uint8_t *marks = buffer_items(&scratch->marks);

	mark_positions(deletes->positions, first_row, all->count, DELETED,
		       marks);
	for (size_t k = 0; k < deletes->equalities.count; k++) {
		const struct equality_table *table =
			deletes->equalities.items[k];
		const struct digest *keys;

		TRY(row_digest(all, table->key, &scratch->digests, err));
		keys = buffer_items(&scratch->digests);
		for (size_t i = 0; i < all->count; i++)
			if (equality_table_deletes(
				    table, keys[i],
				    reader->task->entry->sequence_number))
				marks[i] |= DELETED;
	}
	return 0;
}

int task_reader_filter(const struct task_reader *reader,
		       const struct column *batch, uint64_t first_row,
		       struct task_scratch *scratch, struct error *err)
{
	const struct batch_place place = { .entry = reader->task->entry,
					   .first_row = first_row };
	struct row_set rows = { .projection = &reader->filter_columns,
				.batch = batch };

	TRY(row_view_pick(&scratch->view, &rows, &reader->filter->columns.flat,
			  batch->child_count - filter_width(reader), place,
			  err));
	return filter_rows(&scratch->filter, reader->filter->expression, &rows,
			   &scratch->matches, err);
}

static int mark_filtered(const struct task_reader *reader,
			 const struct column *batch, uint64_t first_row,
			 struct task_scratch *scratch, struct error *err)
{
	uint8_t *restrict marks = buffer_items(&scratch->marks);
	const size_t count = batch->count;
	const uint8_t *matches;

	if (!task_reader_scouts(reader))
		TRY(task_reader_filter(reader, batch, first_row, scratch, err));
	matches = buffer_items(&scratch->matches);
	for (size_t i = 0; i < count; i++)
		marks[i] |= matches[i] ? 0 : FILTERED_OUT;
	return 0;
}

static int find_rows(const struct task_reader *reader,
		     const struct column *batch, uint64_t first_row,
		     size_t skip, struct task_scratch *scratch,
		     struct row_set *out, struct error *err)
{
	const struct scan_task *task = reader->task;
	uint8_t wanted = task->only ? LISTED : 0;
	uint8_t *marks = buffer_resize(&scratch->marks, batch->count);
	uint32_t *slots;

	TRY(buffer_check(&scratch->marks, err));
	TRY(row_set_of_all(out, &reader->columns, batch, &scratch->slots, err));
	if (!skip && !wanted && !reader->filter &&
	    !reader->live_under.positions &&
	    !reader->live_under.equalities.count)
		return 0;
	memset(marks, 0, batch->count);
	mark_positions(task->only, first_row, batch->count, LISTED, marks);
	TRY(mark_deleted(reader, out, first_row, scratch, err));
	if (reader->filter)
		TRY(mark_filtered(reader, batch, first_row, scratch, err));

	slots = buffer_items(&scratch->slots);
	out->count = 0;
	for (size_t i = skip; i < batch->count; i++) {
		slots[out->count] = (uint32_t)i;
		out->count += marks[i] == wanted;
	}
	return 0;
}

int task_reader_select(const struct task_reader *reader,
		       const struct column *batch, uint64_t first_row,
		       size_t skip, struct task_scratch *scratch,
		       struct row_set *out, struct error *err)
{
	const struct scan *scan = reader->scan;

	TRY(find_rows(reader, batch, first_row, skip, scratch, out, err));
	if (!out->count || !scan->selection || !scan->selection->has_select)
		return 0;
	return row_view_pick(
		&scratch->view, out, &scan->columns, 0,
		(struct batch_place){ reader->task->entry, first_row }, err);
}

static void release_deletes(struct task_deletes *deletes)
{
	bitmap_free(deletes->positions);
	memo_holds_release(&deletes->sources);
	for (size_t i = 0; i < deletes->equalities.count; i++)
		memo_drop(deletes->equalities.items[i]);
	vector_release(&deletes->equalities);
}

void task_reader_close(struct task_reader *reader)
{
	datafile_release(&reader->file);
	reader->file = (struct datafile){ 0 };
}

void task_reader_release(struct task_reader *reader)
{
	datafile_release(&reader->file);
	release_deletes(&reader->live_under);
	vector_release(&reader->fields);
}

void task_scratch_release(struct task_scratch *scratch)
{
	buffer_release(&scratch->slots);
	buffer_release(&scratch->digests);
	buffer_release(&scratch->marks);
	buffer_release(&scratch->matches);
	row_view_release(&scratch->view);
	row_filter_release(&scratch->filter);
	column_release(&scratch->scouted);
}
