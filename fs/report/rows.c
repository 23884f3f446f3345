/*
 * The files of rows. Section 0 of each is its header, and every further section
 * is a scan: just one, or in the changelog one for each commit.
 */
#include "fs/report/cost.h"
#include "fs/report/lines.h"
#include "fs/report/reports.h"
#include "model/scan/diff.h"

enum {
	AS_JSON = 1,
	OF_TABLE = 2,
	OF_HISTORY = 4
};

struct rows_feed {
	struct feed feed;
	struct feed_request request; /* `from` moves on with each section */
	enum text_style style;
	enum line_lead lead;
	const struct schema *schema;
	struct snapshot_list commits; /* of the changelog */
	size_t section_count;

	const struct scan *scan;
	struct line_format format;
	struct pipeline *pipeline;
	/* The task in hand, and its bytes so far if seen from its start. */
	size_t task;
	uint64_t task_bytes;
	bool task_is_whole;
};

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

static int length_key(const struct rows_feed *f, size_t task,
		      struct digest *key, struct error *err)
{
	int rc = scan_task_identity(f->scan, &f->scan->tasks.items[task], key,
				    err);

	if (rc > 0)
		digest_add_number(key, f->style);
	return rc;
}

static int recall_length(const void *context, size_t task, uint64_t *bytes,
			 struct error *err)
{
	SCOPED(memo_release) const struct task_length *known = NULL;
	const struct rows_feed *f = context;
	struct digest key;
	int rc = length_key(f, task, &key, err);

	if (rc <= 0)
		return rc;
	known = memo_peek(table_context_cache(f->scan->context), &length_kind,
			  key);
	if (known)
		*bytes = known->bytes;
	return known != NULL;
}

static int finish_task(struct rows_feed *f, struct error *err)
{
	SCOPED(memo_release) const struct task_length *kept = NULL;
	struct digest key;
	int rc = f->task_is_whole && f->task < f->scan->tasks.count ?
			 length_key(f, f->task, &key, err) :
			 0;

	if (rc > 0)
		rc = memo_get(table_context_cache(f->scan->context),
			      &length_kind, key, &f->task_bytes, &kept, err);
	f->task_bytes = 0;
	f->task_is_whole = true;
	return rc;
}

static int convert(const void *context, const struct scan_rows *rows,
		   struct buffer *out, struct error *err)
{
	return lines_put(&((const struct rows_feed *)context)->format, rows,
			 out, err);
}

/* A compaction changes no row, unless it wrote them under another schema. */
static bool only_rewrites(const struct snapshot *commit,
			  const struct snapshot *parent)
{
	return parent &&
	       span_is(snapshot_summary(commit).operation, "\"replace\"") &&
	       snapshot_details(commit).schema_id != UNKNOWN &&
	       snapshot_details(commit).schema_id ==
		       snapshot_details(parent).schema_id;
}

/* Leaves *out NULL for a section without rows. */
static int plan(const struct rows_feed *f, size_t section,
		const struct scan **out, struct error *err)
{
	const struct subject *subject = f->request.subject;
	struct diff_query diff = subject_diff(subject);
	struct scan_query query = { .files = subject_files(subject, FILES_DATA),
				    .schema = f->schema,
				    .file = subject->file };

	diff.schema = f->schema;
	if (f->request.variant & OF_HISTORY) {
		diff.from = section > 1 ? f->commits.items[section - 2] : NULL;
		diff.to = f->commits.items[section - 1];
		return only_rewrites(diff.to, diff.from) ?
			       0 :
			       diff_get(&diff, out, err);
	}
	if (f->request.variant & OF_TABLE)
		query.files.snapshot = subject->metadata->current;
	return subject->is_diff ? diff_get(&diff, out, err) :
				  scan_get(&query, out, err);
}

static void end_section(struct rows_feed *f)
{
	pipeline_free(f->pipeline);
	line_format_release(&f->format);
	memo_drop(f->scan);
	f->pipeline = NULL;
	f->scan = NULL;
	f->request.from = (struct feed_position){ f->request.from.section + 1 };
}

static int begin_section(struct rows_feed *f, struct error *err)
{
	struct feed_position from = f->request.from;
	struct scan_sink sink = { convert,
				  f->request.measuring ? recall_length : NULL,
				  f };

	TRY(plan(f, from.section, &f->scan, err));
	if (!f->scan)
		return 0;
	f->task = from.item;
	f->task_bytes = 0;
	f->task_is_whole = from.row == 0;
	TRY(line_format_init(
		&f->format, f->style, &f->scan->columns, f->lead,
		f->commits.count ? f->commits.items[from.section - 1] : NULL,
		err));
	return pipeline_new(&f->pipeline, f->scan,
			    (struct scan_position){ from.item, from.row }, sink,
			    err);
}

static int give_header(struct rows_feed *f, struct feed_chunk *chunk,
		       struct error *err)
{
	/* Only the plan knows whether a file's rows are a delete file's. */
	if (f->request.subject->file)
		TRY(plan(f, 1, &f->scan, err));
	chunk->start = f->request.from;
	chunk->text.len = chunk->skipped = 0;
	lines_put_header(&chunk->text, f->style,
			 f->scan ? &f->scan->columns : &f->schema->root,
			 f->lead);
	end_section(f);
	TRY(buffer_check(&chunk->text, err));
	return 1;
}

static int give_rows(struct rows_feed *f, struct feed_chunk *chunk,
		     struct error *err)
{
	struct scan_chunk rows = { .bytes = chunk->text };
	int rc = pipeline_next(f->pipeline, &rows, err);

	*chunk = (struct feed_chunk){ { f->request.from.section,
					rows.start.task, rows.start.row },
				      rows.bytes,
				      rows.skipped };
	TRY(rc);
	if (rc == 0 || rows.start.task != f->task)
		TRY(finish_task(f, err));
	f->task = rows.start.task;
	f->task_bytes += rows.bytes.len + rows.skipped;
	return rc;
}

static int next(struct feed *feed, struct feed_chunk *chunk, struct error *err)
{
	struct rows_feed *f = (struct rows_feed *)feed;

	if (f->request.from.section == 0)
		return give_header(f, chunk, err);
	while (f->request.from.section <= f->section_count) {
		int rc = f->pipeline ? 0 : begin_section(f, err);

		if (rc == 0 && f->pipeline)
			rc = give_rows(f, chunk, err);
		if (rc)
			return rc;
		end_section(f);
	}
	return 0;
}

static void destroy(struct feed *feed)
{
	struct rows_feed *f = (struct rows_feed *)feed;

	end_section(f);
	vector_release(&f->commits);
	free(f);
}

static int open_rows(struct feed **out, const struct feed_request *request,
		     struct error *err)
{
	const struct subject *subject = request->subject;
	struct rows_feed *f = malloc(sizeof(*f));
	int rc = 0;

	if (!f)
		return error_memory(err);
	*f = (struct rows_feed){
		.feed = { next, destroy },
		.request = *request,
		.style = request->variant & AS_JSON ? STYLE_JSON :
			 subject->spreadsheet	    ? STYLE_SPREADSHEET :
						      STYLE_CSV,
		.lead = subject->is_diff ? LEAD_CHANGE : LEAD_NONE,
		.schema = subject->context->current_schema,
		.section_count = 1,
	};
	if (request->variant & OF_HISTORY) {
		rc = metadata_ancestry(subject->metadata,
				       subject->metadata->current, &f->commits,
				       err);
		f->section_count = f->commits.count;
		f->lead = LEAD_COMMIT;
	} else if (subject->snapshot) {
		rc = snapshot_schema(subject->snapshot, subject->context,
				     &f->schema, err);
	}
	if (rc < 0)
		destroy(&f->feed);
	else
		*out = &f->feed;
	return rc;
}

const struct report rows_csv = { .open = open_rows, .is_cheap = cost_few_rows };
const struct report rows_jsonl = { .open = open_rows,
				   .variant = AS_JSON,
				   .is_cheap = cost_few_rows };
const struct report table_rows_csv = {
	.depends = DEPENDS_ON_VERSION,
	.open = open_rows,
	.variant = OF_TABLE,
	.is_cheap = cost_few_rows_now,
};
const struct report table_rows_jsonl = {
	.depends = DEPENDS_ON_VERSION,
	.open = open_rows,
	.variant = OF_TABLE | AS_JSON,
	.is_cheap = cost_few_rows_now,
};
const struct report changelog_csv = {
	.depends = DEPENDS_ON_VERSION,
	.open = open_rows,
	.variant = OF_HISTORY,
	.is_cheap = cost_few_rows_ever,
};
const struct report changelog_jsonl = {
	.depends = DEPENDS_ON_VERSION,
	.open = open_rows,
	.variant = OF_HISTORY | AS_JSON,
	.is_cheap = cost_few_rows_ever,
};
