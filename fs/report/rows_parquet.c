/* rows.parquet. */
#include "fs/report/answer.h"
#include "fs/report/reports.h"
#include "model/export/export.h"

static int assemble(struct file **out, const struct subject *subject,
		    struct digest identity, struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	SCOPED(memo_release) const struct scan *scan = NULL;
	SCOPED(memo_release) const struct export *export = NULL;
	SCOPED(buffer_release) struct buffer change = { 0 };
	struct export_query query = { .identity = identity };

	TRY(answer_open(&answer, subject, err));
	TRY(answer_scan(&answer, &scan, err));
	query.scan = scan;
	if (subject->is_diff) {
		column_name_apart(&change, "_change_type",
				  &answer.schema->root);
		query.change_name = buffer_text(&change);
		TRY(buffer_check(&change, err));
	}
	TRY(export_get(&query, &export, err));
	return export_open(out, export, err);
}

const struct report rows_parquet = { .depends = DEPENDS_ON_ROWS,
				     .assemble = assemble };
