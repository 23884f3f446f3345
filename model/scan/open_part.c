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
