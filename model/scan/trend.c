#include "model/scan/trend.h"

#include "model/base/cancel.h"
#include "model/scan/cohorts.h"

const struct field *trend_columns(const struct selection *selection)
{
	static const struct field none = { .type = { TYPE_STRUCT } };

	return selection && selection->has_select ? &selection->columns.flat :
						    &none;
}

int trend_visit(const struct changelog_query *query,
		int (*visit)(void *context, const struct trend_line *line,
			     struct error *err),
		void *context, struct error *err)
{
	const struct field *fields = trend_columns(query->selection);
	SCOPED(changelog_release) struct changelog walk = { 0 };
	SCOPED(ledger_release) struct ledger ledger = { 0 };
	SCOPED(pointer_release)
	struct trend_column *columns =
		calloc(fields->child_count + 1, sizeof(*columns));
	struct trend_line line = { .columns = columns };
	struct changelog_query gross = *query;

	if (!columns)
		return error_memory(err);
	gross.is_gross = true;
	TRY(changelog_open(&walk, &gross, err));
	TRY(ledger_init(&ledger, fields, walk.commits.count, err));
	TRY(cohorts_measure(&ledger, &walk, err));
	for (size_t commit = 0; commit < walk.commits.count; commit++) {
		TRY(cancel_check(err));
		line.commit = walk.commits.items[commit];
		line.rows += ledger.row_changes[commit];
		for (size_t k = 0; k < fields->child_count; k++)
			ledger_advance(&ledger, commit, k, &columns[k]);
		TRY(visit(context, &line, err));
	}
	return 0;
}
