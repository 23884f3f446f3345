/* The changelog. Section 0 is its header, and each further one a commit. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/scan_text.h"
#include "model/scan/scan_count.h"

struct changelog_feed {
	struct feed feed;
	struct feed_request request; /* `from` moves on with each section */
	struct answer answer;
	struct line_layout layout;
	struct snapshot_list commits;
	struct scan_text text;
};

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

static int begin_commit(struct changelog_feed *f, struct error *err)
{
	SCOPED(memo_release) const struct scan *scan = NULL;
	const struct feed_position *at = &f->request.from;
	const struct answer *answer = &f->answer;
	const struct diff_query diff = {
		.context = answer->subject->context,
		.from = at->section > 1 ? f->commits.items[at->section - 2] :
					  NULL,
		.to = f->commits.items[at->section - 1],
		.schema = answer->schema,
		.selection = answer->selection,
	};

	if (!(answer->selection && answer->selection->uses_place) &&
	    only_rewrites(diff.to, diff.from))
		return 0;
	TRY(diff_get(&diff, &scan, err));
	if (answer->limit != NO_LIMIT)
		TRY(scan_limit(&scan, answer->limit - at->rows_before, err));
	f->layout.commit = diff.to;
	return scan_text_open(&f->text, memo_hold(scan), &f->layout,
			      &f->request, err);
}

static void end_section(struct changelog_feed *f)
{
	const struct feed_position at = f->request.from;

	f->request.from = (struct feed_position){
		.section = at.section + 1,
		.rows_before = at.rows_before +
			       (f->text.scan ? f->text.scan->row_count : 0),
	};
	scan_text_release(&f->text);
}

static int next(struct feed *feed, struct feed_chunk *chunk, struct error *err)
{
	struct changelog_feed *f = (struct changelog_feed *)feed;

	if (f->request.from.section == 0) {
		end_section(f);
		return scan_text_header(chunk, &f->layout, err);
	}
	while (f->request.from.section <= f->commits.count &&
	       f->request.from.rows_before < f->answer.limit) {
		int rc = f->text.scan ? 0 : begin_commit(f, err);

		if (rc == 0 && f->text.scan)
			rc = scan_text_next(&f->text, chunk, err);
		if (rc)
			return rc;
		end_section(f);
	}
	return 0;
}

static void destroy(struct feed *feed)
{
	struct changelog_feed *f = (struct changelog_feed *)feed;

	scan_text_release(&f->text);
	vector_release(&f->commits);
	answer_release(&f->answer);
	free(f);
}

static int prepare(struct changelog_feed *f, struct error *err)
{
	const struct subject *subject = f->request.subject;

	TRY(answer_open(&f->answer, subject, err));
	f->layout =
		answer_layout(&f->answer, (enum text_style)f->request.variant);
	f->layout.lead = LEAD_COMMIT;
	return metadata_ancestry(subject->metadata, f->answer.snapshot,
				 &f->commits, err);
}

static int open_changelog(struct feed **out, const struct feed_request *request,
			  struct error *err)
{
	struct changelog_feed *f = malloc(sizeof(*f));
	int rc;

	if (!f)
		return error_memory(err);
	*f = (struct changelog_feed){ .feed = { next, destroy },
				      .request = *request };
	rc = prepare(f, err);
	if (rc < 0)
		destroy(&f->feed);
	else
		*out = &f->feed;
	return rc;
}

#define CHANGELOG_REPORT(style, cost)                                  \
	{                                                              \
		.depends = DEPENDS_ON_VERSION, .open = open_changelog, \
		.variant = (style), .is_cheap = (cost)                 \
	}

const struct report changelog_csv =
	CHANGELOG_REPORT(STYLE_CSV, cost_few_rows_ever);
const struct report changelog_jsonl =
	CHANGELOG_REPORT(STYLE_JSON, cost_few_rows_ever);
const struct report changelog_tsv =
	CHANGELOG_REPORT(STYLE_TSV, cost_reads_data);
