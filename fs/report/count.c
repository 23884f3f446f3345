/* count.txt: the number of rows. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "model/scan/scan_count.h"

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	SCOPED(memo_release) const struct scan *scan = NULL;
	uint64_t count;

	TRY(answer_open(&answer, subject, err));
	TRY(answer_scan(&answer, &scan, err));
	TRY(scan_count(scan, &count, err));
	buffer_put_number(out, count);
	buffer_putc(out, '\n');
	return 0;
}

const struct report count_txt = { .depends = DEPENDS_ON_ROWS,
				  .render = render,
				  .is_cheap = cost_reads_data };
