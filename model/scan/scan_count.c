#include "model/scan/scan_count.h"

#include "model/scan/merged_pipeline.h"

/* Gives `take` what `convert` makes of each batch, until it gives 0. */
static int visit_rows(const struct scan *scan,
		      int (*convert)(const void *, const struct scan_rows *,
				     struct buffer *, struct error *),
		      int (*take)(void *context, const struct scan_chunk *chunk,
				  struct error *err),
		      void *context, struct error *err)
{
	struct scan bare = scan_without_tasks(scan);
	SCOPED(merged_pipeline_release) struct merged_pipeline *pipeline = NULL;
	struct scan_chunk chunk = { 0 };
	int rc = 1;

	bare.tasks = scan->tasks;
	bare.columns.child_count = bare.wanted.child_count = 0;
	TRY(merged_pipeline_new(&pipeline, &bare, (struct scan_position){ 0 },
				(struct scan_sink){ .convert = convert }, err));
	while (rc > 0 && (rc = merged_pipeline_next(pipeline, &chunk, err)) > 0)
		rc = chunk.bytes.len ? take(context, &chunk, err) : 1;
	buffer_release(&chunk.bytes);
	return rc;
}

static int put_count(const void *context, const struct scan_rows *rows,
		     struct buffer *out, struct error *err)
{
	(void)context;
	buffer_append(out, &rows->rows.count, sizeof(rows->rows.count));
	return buffer_check(out, err);
}

static int add_count(void *total, const struct scan_chunk *chunk,
		     struct error *err)
{
	(void)err;
	*(uint64_t *)total += *(const size_t *)buffer_items(&chunk->bytes);
	return 1;
}

int scan_count(const struct scan *scan, uint64_t *out, struct error *err)
{
	*out = scan->row_count;
	return scan->is_counted ?
		       0 :
		       visit_rows(scan, put_count, add_count, out, err);
}

static int put_positions(const void *context, const struct scan_rows *rows,
			 struct buffer *out, struct error *err)
{
	uint32_t *positions =
		buffer_resize(out, rows->rows.count * sizeof(*positions));

	(void)context;
	if (!positions)
		return error_memory(err);
	for (size_t i = 0; i < rows->rows.count; i++)
		positions[i] =
			(uint32_t)(rows->start.row + rows->rows.slots[i]);
	return 0;
}

struct row_visitor {
	int (*visit)(void *context, size_t task, const uint32_t *positions,
		     size_t count, struct error *err);
	void *context;
};

static int take_positions(void *context, const struct scan_chunk *chunk,
			  struct error *err)
{
	const struct row_visitor *visitor = context;

	return visitor->visit(visitor->context, chunk->start.task,
			      buffer_items(&chunk->bytes),
			      chunk->bytes.len / sizeof(uint32_t), err);
}

int scan_visit_positions(const struct scan *scan,
			 int (*visit)(void *context, size_t task,
				      const uint32_t *positions, size_t count,
				      struct error *err),
			 void *context, struct error *err)
{
	struct row_visitor visitor = { visit, context };

	return visit_rows(scan, put_positions, take_positions, &visitor, err);
}
