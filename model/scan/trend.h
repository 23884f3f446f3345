/* The true figures of a question's answer at each commit of an ancestry. */
#pragma once

#include "model/scan/changelog.h"
#include "model/scan/ledger.h"

struct trend_line {
	const struct snapshot *commit;
	int64_t rows;
	struct trend_column *columns; /* ended by one without a field */
};

/* The columns that a trend has figures for: those of a select, or none. */
const struct field *trend_columns(const struct selection *selection);

/* Calls `visit` for each commit, oldest first. */
MUST_CHECK int trend_visit(const struct changelog_query *query,
			   int (*visit)(void *context,
					const struct trend_line *line,
					struct error *err),
			   void *context, struct error *err);
