#include "model/scan/open_part.h"

/* Moves to the first part from *index on that can give rows. */
static bool find_part(struct open_part *part, size_t *index)
{
	const struct task_reader *task_reader = &part->task->task_reader;
	const struct reader *reader = task_reader->file.reader;

	while (*index < reader->part_count &&
	       !task_reader_may_keep(
		       task_reader,
		       MAX(reader->part_starts[*index], part->wanted_from),
		       reader->part_starts[*index + 1]))
		++*index;
	return *index < reader->part_count;
}

static int list_noted_rows(const struct scan_task *task, struct worker *w,
			   struct row_set *out, struct error *err)
{
	const struct notes *notes = &w->notes;
	uint32_t *slots = buffer_resize(&w->selecting.slots,
					notes->row_count * sizeof(*slots));
	size_t listed = 0;

	if (!slots)
		return error_memory(err);
	if (task->only)
		for (roaring_uint32_iterator_t at = bitmap_seek(task->only, 0);
		     at.has_value && at.current_value < notes->row_count;
		     roaring_advance_uint32_iterator(&at))
			slots[listed++] = at.current_value;
	else
		for (; listed < notes->row_count; listed++)
			slots[listed] = (uint32_t)listed;
	*out = (struct row_set){ .slots = slots };
	for (size_t i = 0; i < listed; i++)
		if (notes_of_row(notes, slots[i]).len &&
		    !(task->except &&
		      roaring_bitmap_contains(task->except, slots[i])))
			slots[out->count++] = slots[i];
	return 0;
}

/* Gives 1 if the sink knows enough of the task to do without its file. */
static int recall(struct open_part *part, struct worker *w,
		  const struct scan *scan, const struct scan_sink *sink,
		  struct batch_output *output)
{
	const size_t index = part->task->index;
	const struct scan_task *task = &scan->tasks.items[index];
	struct scan_rows rows = { .start = { index },
				  .entry = task->entry,
				  .change = task->change,
				  .scratch = &w->scratch,
				  .notes = &w->notes };
	struct error *err = &output->err;
	int rc;

	if (sink->recall)
		return sink->recall(sink->context, index,
				    &output->chunk.skipped, err);
	rc = notebook_look_up(&sink->taker, scan, task, &w->notes, err);
	if (rc <= 0)
		return rc;
	TRY(list_noted_rows(task, w, &rows.rows, err));
	if (rows.rows.count)
		TRY(sink->convert(sink->context, &rows, &output->chunk.bytes,
				  err));
	part->row = w->notes.row_count;
	return 1;
}

int open_part_begin(struct open_part *part, struct worker *w,
		    const struct scan *scan, const struct scan_sink *sink,
		    struct batch_output *output, bool *has_sequel)
{
	struct error *err = &output->err;
	struct open_task *task = part->task;
	const struct datafile *file = &task->task_reader.file;
	size_t sequel;

	if (!task->task_reader.task) {
		int known = part->wanted_from ?
				    0 :
				    recall(part, w, scan, sink, output);

		if (known)
			return MIN(known, 0);
		TRY(task_reader_open(&task->task_reader, scan,
				     &scan->tasks.items[task->index], err));
	}
	if (!find_part(part, &part->index))
		return 0;
	sequel = part->index + 1;
	*has_sequel = find_part(part, &sequel);
	part->row = file->reader->part_starts[part->index];
	part->reader = (struct part_reader){ .task = &task->task_reader,
					     .part = part->index,
					     .from = part->wanted_from };
	return 1;
}

int open_part_decode(struct open_part *part, struct worker *w, uint64_t *row,
		     struct error *err)
{
	const struct task_reader *task_reader = &part->task->task_reader;
	const struct datafile *file = &task_reader->file;
	struct row_range rows = { part->row, part->row };
	int rc = part_reader_next(&part->reader, &w->selecting, &w->batch,
				  &rows, err);

	*row = rows.begin < rows.end ? rows.begin : part->row;
	part->row = rows.end;
	if (rc < 0 || !part_reader_has_more(&part->reader) ||
	    !task_reader_may_keep(task_reader, part->row,
				  file->reader->part_starts[part->index + 1]))
		part_reader_release(&part->reader);
	return rc < 0 ? datafile_blame(file, rc, err) : rows.begin < rows.end;
}

int worker_convert(struct worker *w, const struct scan_sink *sink,
		   const struct open_task *task, uint64_t row,
		   struct batch_output *output)
{
	struct scan_rows rows = { .start = { task->index, row },
				  .entry = task->task_reader.task->entry,
				  .change = task->task_reader.task->change,
				  .scratch = &w->scratch };
	int rc;

	if (!task_reader_may_keep(&task->task_reader, output->chunk.start.row,
				  row + w->batch.count))
		return 0;
	rc = task_reader_select(&task->task_reader, &w->batch, row,
				output->chunk.start.row - row, &w->selecting,
				&rows.rows, &output->err);
	if (rc == 0 && rows.rows.count)
		rc = sink->convert(sink->context, &rows, &output->chunk.bytes,
				   &output->err);
	return datafile_blame(&task->task_reader.file, rc, &output->err);
}

void worker_release(struct worker *w)
{
	column_release(&w->batch);
	task_scratch_release(&w->selecting);
	buffer_release(&w->scratch);
	buffer_release(&w->notes.bytes);
	*w = (struct worker){ 0 };
}
