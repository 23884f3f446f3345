/*
 * The changelog. Section 0 is its header, and each further one a commit. A
 * position's item counts from its commit's first task, so it stays valid
 * whichever commits are planned together.
 */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/scan_text.h"
#include "model/scan/commit_lengths.h"
#include "model/scan/merged_pipeline.h"
#include "model/scan/scan_limit.h"

/* Commits that are rendered together. Starts zeroed. */
struct run {
	const struct scan *scan;
	size_t start, end;
	struct line_format format;
	VECTOR(struct line_starts) starts; /* for each commit */
	struct merged_pipeline *pipeline;
};

struct changelog_feed {
	struct feed feed;
	struct feed_request request; /* `from` moves on with each section */
	struct answer answer;
	struct line_layout layout;
	struct changelog walk;
	struct commit_lengths *lengths; /* NULL under a limit */
	struct run run;
	/* Of the commit in hand: its first task, and its text so far. */
	size_t first_task;
	uint64_t commit_bytes;
};

static size_t commit_in_hand(const struct changelog_feed *f)
{
	return f->request.from.section - 1;
}

static bool is_at_a_commit_s_start(const struct changelog_feed *f)
{
	return !f->request.from.item && !f->request.from.row;
}

static int convert(const void *context, const struct scan_rows *rows,
		   struct buffer *out, struct error *err)
{
	const struct run *run = context;
	size_t commit = run->scan->tasks.items[rows->start.task].commit;
	struct line_format format = run->format;

	format.starts = run->starts.items[commit - run->start];
	return lines_put(&format, rows, out, err);
}

static void end_run(struct run *run)
{
	merged_pipeline_free(run->pipeline);
	line_format_release(&run->format);
	vector_release(&run->starts);
	memo_drop(run->scan);
	*run = (struct run){ 0 };
}

static int begin_run(struct changelog_feed *f, struct error *err)
{
	const struct feed_position *at = &f->request.from;
	struct line_layout layout = f->layout;
	struct run *run = &f->run;

	run->start = commit_in_hand(f);
	TRY(changelog_plan(&f->walk, run->start, &run->scan, &run->end, err));
	if (f->answer.limit != NO_LIMIT)
		TRY(scan_limit(&run->scan, f->answer.limit - at->rows_before,
			       err));
	TRY(line_format_init(&run->format, &layout, err));
	for (size_t i = run->start; i < run->end; i++) {
		layout.commit = f->walk.commits.items[i];
		TRY(vector_add(&run->starts, err,
			       line_format_add_starts(&run->format, &layout)));
	}
	TRY(buffer_check(&run->format.text, err));
	f->first_task = 0;
	return merged_pipeline_new(
		&run->pipeline, run->scan,
		(struct scan_position){ at->item, at->row },
		(struct scan_sink){
			.convert = convert,
			.context = run,
			.taker = lines_taker(f->walk.notebook, &run->format) },
		err);
}

static int end_commit(struct changelog_feed *f, struct error *err)
{
	const struct scan *scan = f->run.scan;
	size_t end = changelog_first_task(scan, commit_in_hand(f) + 1);
	struct feed_position *at = &f->request.from;

	if (f->lengths && is_at_a_commit_s_start(f))
		TRY(commit_lengths_note(f->lengths, &f->walk, commit_in_hand(f),
					f->commit_bytes, err));
	/* A limit lists the rows of every task. */
	for (size_t i = f->first_task; scan->is_counted && i < end; i++)
		at->rows_before += roaring_bitmap_get_cardinality(
			scan->tasks.items[i].only);
	*at = (struct feed_position){ .section = at->section + 1,
				      .rows_before = at->rows_before };
	f->first_task = end;
	f->commit_bytes = 0;
	return 0;
}

static int give_rows(struct changelog_feed *f, struct feed_chunk *chunk,
		     struct error *err)
{
	struct scan_chunk rows = { .bytes = chunk->text };
	int rc = merged_pipeline_next(f->run.pipeline, &rows, err);
	size_t commit =
		rc > 0 ? f->run.scan->tasks.items[rows.start.task].commit :
			 f->run.end;

	*chunk = (struct feed_chunk){ .text = rows.bytes };
	TRY(rc);
	while (commit_in_hand(f) < commit)
		TRY(end_commit(f, err));
	chunk->start = f->request.from;
	chunk->start.item = rows.start.task - f->first_task;
	chunk->start.row = rows.start.row;
	f->commit_bytes += rows.bytes.len;
	return rc;
}

static bool skip_known_commit(struct changelog_feed *f,
			      struct feed_chunk *chunk)
{
	if (!f->request.measuring || !f->lengths ||
	    !is_at_a_commit_s_start(f) ||
	    !commit_lengths_recall(f->lengths, &f->walk, commit_in_hand(f),
				   &chunk->skipped))
		return false;
	chunk->start = f->request.from;
	chunk->text.len = 0;
	f->request.from.section++;
	return true;
}

static int next(struct feed *feed, struct feed_chunk *chunk, struct error *err)
{
	struct changelog_feed *f = (struct changelog_feed *)feed;

	if (f->request.from.section == 0) {
		f->request.from.section++;
		return scan_text_header(chunk, &f->layout, err);
	}
	while (commit_in_hand(f) < f->walk.commits.count &&
	       f->request.from.rows_before < f->answer.limit) {
		int rc;

		if (!f->run.pipeline) {
			if (skip_known_commit(f, chunk))
				return 1;
			TRY(begin_run(f, err));
		}
		rc = give_rows(f, chunk, err);
		if (rc)
			return rc;
		end_run(&f->run);
	}
	return 0;
}

static void destroy(struct feed *feed)
{
	struct changelog_feed *f = (struct changelog_feed *)feed;

	end_run(&f->run);
	memo_drop(f->lengths);
	changelog_release(&f->walk);
	answer_release(&f->answer);
	free(f);
}

static int prepare(struct changelog_feed *f, struct error *err)
{
	const struct subject *subject = f->request.subject;
	const struct answer *answer = &f->answer;
	struct changelog_query query;

	TRY(answer_open(&f->answer, subject, err));
	f->layout = answer_layout(answer, (enum text_style)f->request.variant);
	f->layout.lead = LEAD_COMMIT;
	query = answer_changelog(answer);
	TRY(changelog_open(&f->walk, &query, err));
	return answer->limit == NO_LIMIT ?
		       commit_lengths_get(&f->walk, (int)f->layout.style,
					  &f->lengths, err) :
		       0;
}

static int open_changelog(struct feed **out, const struct feed_request *request,
			  struct error *err)
{
	struct changelog_feed *f = malloc(sizeof(*f));
	int rc;

	if (!f)
		return error_memory(err);
	*f = (struct changelog_feed){
		.feed = { next, destroy, .is_heavy = true }, .request = *request
	};
	rc = prepare(f, err);
	if (rc < 0)
		destroy(&f->feed);
	else
		*out = &f->feed;
	return rc;
}

#define CHANGELOG_REPORT(style, cost)                                      \
	{                                                                  \
		.depends = DEPENDS_ON_VERSION, .open = open_changelog,     \
		.variant = (style), .is_cheap = (cost), .reads_data = true \
	}

const struct report changelog_csv =
	CHANGELOG_REPORT(STYLE_CSV, cost_few_rows_ever);
const struct report changelog_jsonl =
	CHANGELOG_REPORT(STYLE_JSON, cost_few_rows_ever);
const struct report changelog_tsv =
	CHANGELOG_REPORT(STYLE_TSV, cost_reads_data);
