#include "fs/report/scan_text.h"

/* The length of one task's text, which lets a neighbouring snapshot skip it. */
struct task_length {
	struct memo memo;
	uint64_t bytes;
};

static int build_length(void *value, const void *bytes, struct error *err)
{
	(void)err;
	((struct task_length *)value)->bytes = *(const uint64_t *)bytes;
	return 0;
}

static const struct memo_kind length_kind = { "task length",
					      sizeof(struct task_length),
					      build_length, NULL };

static int length_key(const struct scan_text *text, size_t task,
		      struct digest *key, struct error *err)
{
	int rc = scan_task_identity(text->scan, &text->scan->tasks.items[task],
				    key, err);

	if (rc > 0)
		digest_add_number(key, text->format.style);
	return rc;
}

static int recall_length(const void *context, size_t task, uint64_t *bytes,
			 struct error *err)
{
	SCOPED(memo_release) const struct task_length *known = NULL;
	const struct scan_text *text = context;
	struct digest key;
	int rc = length_key(text, task, &key, err);

	if (rc <= 0)
		return rc;
	known = memo_peek(table_context_cache(text->scan->context),
			  &length_kind, key);
	if (known)
		*bytes = known->bytes;
	return known != NULL;
}

static int finish_task(struct scan_text *text, struct error *err)
{
	SCOPED(memo_release) const struct task_length *kept = NULL;
	struct digest key;
	int rc = text->task_is_whole && text->task < text->scan->tasks.count ?
			 length_key(text, text->task, &key, err) :
			 0;

	if (rc > 0)
		rc = memo_get(table_context_cache(text->scan->context),
			      &length_kind, key, &text->task_bytes, &kept, err);
	text->task_bytes = 0;
	text->task_is_whole = true;
	return rc;
}

static int convert(const void *context, const struct scan_rows *rows,
		   struct buffer *out, struct error *err)
{
	return lines_put(&((const struct scan_text *)context)->format, rows,
			 out, err);
}

int scan_text_open(struct scan_text *text, const struct scan *scan,
		   const struct line_layout *layout,
		   const struct feed_request *request, struct error *err)
{
	const struct feed_position from = request->from;
	const struct scan_sink sink = {
		.convert = convert,
		.recall = request->measuring ? recall_length : NULL,
		.context = text,
	};

	*text = (struct scan_text){ .scan = scan,
				    .section = from,
				    .task = from.item,
				    .task_is_whole = from.row == 0 };
	TRY(line_format_init(&text->format, layout, err));
	return pipeline_new(&text->pipeline, scan,
			    (struct scan_position){ from.item, from.row }, sink,
			    err);
}

int scan_text_next(struct scan_text *text, struct feed_chunk *chunk,
		   struct error *err)
{
	struct scan_chunk rows = { .bytes = chunk->text };
	int rc = pipeline_next(text->pipeline, &rows, err);

	*chunk = (struct feed_chunk){ .start = text->section,
				      .text = rows.bytes,
				      .skipped = rows.skipped };
	chunk->start.item = rows.start.task;
	chunk->start.row = rows.start.row;
	TRY(rc);
	if (rc == 0 || rows.start.task != text->task)
		TRY(finish_task(text, err));
	text->task = rows.start.task;
	text->task_bytes += rows.bytes.len + rows.skipped;
	return rc;
}

void scan_text_release(struct scan_text *text)
{
	pipeline_free(text->pipeline);
	line_format_release(&text->format);
	memo_drop(text->scan);
	*text = (struct scan_text){ 0 };
}

int scan_text_header(struct feed_chunk *chunk, const struct line_layout *layout,
		     struct error *err)
{
	chunk->start = (struct feed_position){ 0 };
	chunk->text.len = chunk->skipped = 0;
	lines_put_header(&chunk->text, layout);
	TRY(buffer_check(&chunk->text, err));
	return 1;
}
