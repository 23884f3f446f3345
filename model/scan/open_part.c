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

int open_part_begin(struct open_part *part, const struct scan *scan,
		    const struct scan_sink *sink, struct batch_output *output,
		    bool *has_sequel)
{
	struct error *err = &output->err;
	struct open_task *task = part->task;
	const struct datafile *file = &task->task_reader.file;
	size_t sequel;

	if (!task->task_reader.task) {
		int known = sink->recall && !part->wanted_from ?
				    sink->recall(sink->context, task->index,
						 &output->chunk.skipped, err) :
				    0;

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
	TRY(datafile_blame(file,
			   part_begin(&part->cursor, file->reader, part->index,
				      &file->projection, err),
			   err));
	return 1;
}

int open_part_decode(struct open_part *part, struct worker *w, uint64_t *row,
		     struct error *err)
{
	const struct task_reader *task_reader = &part->task->task_reader;
	int rc = datafile_blame(&task_reader->file,
				part_next(part->cursor, &w->batch, err), err);

	*row = part->row;
	if (rc > 0)
		part->row += w->batch.count;
	if (rc <= 0 ||
	    !task_reader_may_keep(task_reader, part->row,
				  part->row + part->cursor->rows_left)) {
		part_end(part->cursor);
		part->cursor = NULL;
	}
	return rc;
}

int worker_convert(struct worker *w, const struct scan_sink *sink,
		   const struct open_task *task, uint64_t row,
		   struct batch_output *output)
{
	struct scan_rows rows = { .start = { task->index, row },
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
	*w = (struct worker){ 0 };
}
