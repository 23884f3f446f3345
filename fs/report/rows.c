/* rows.csv and its like. Section 0 is the header, and section 1 the rows. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/scan_text.h"

struct rows_feed {
	struct feed feed;
	struct feed_request request;
	struct answer answer;
	struct line_layout layout;
	struct scan_text text;
};

static int next(struct feed *feed, struct feed_chunk *chunk, struct error *err)
{
	struct rows_feed *f = (struct rows_feed *)feed;
	int rc = 0;

	if (f->request.from.section == 0) {
		f->request.from.section++;
		return scan_text_header(chunk, &f->layout, err);
	}
	if (f->request.from.section > 1)
		return 0;
	if (!f->text.scan) {
		SCOPED(memo_release) const struct scan *scan = NULL;

		TRY(answer_scan(&f->answer, &scan, err));
		TRY(scan_text_open(&f->text, memo_hold(scan), &f->layout,
				   &f->request, err));
	}
	rc = scan_text_next(&f->text, chunk, err);
	if (rc == 0) {
		scan_text_release(&f->text);
		f->request.from.section++;
	}
	return rc;
}

static void destroy(struct feed *feed)
{
	struct rows_feed *f = (struct rows_feed *)feed;

	scan_text_release(&f->text);
	answer_release(&f->answer);
	free(f);
}

static int open_rows(struct feed **out, const struct feed_request *request,
		     struct error *err)
{
	struct rows_feed *f = malloc(sizeof(*f));
	int rc;

	if (!f)
		return error_memory(err);
	*f = (struct rows_feed){ .feed = { next, destroy },
				 .request = *request };
	rc = answer_open(&f->answer, request->subject, err);
	if (rc < 0) {
		destroy(&f->feed);
		return rc;
	}
	f->layout =
		answer_layout(&f->answer, (enum text_style)request->variant);
	*out = &f->feed;
	return 0;
}

#define ROWS_REPORT(style, cost)                                           \
	{                                                                  \
		.depends = DEPENDS_ON_ROWS, .open = open_rows,             \
		.variant = (style), .is_cheap = (cost), .reads_data = true \
	}

const struct report rows_csv = ROWS_REPORT(STYLE_CSV, cost_few_rows);
const struct report rows_jsonl = ROWS_REPORT(STYLE_JSON, cost_few_rows);
const struct report rows_tsv = ROWS_REPORT(STYLE_TSV, cost_reads_data);
