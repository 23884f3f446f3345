/* A plan for all the rows that a table's data files hold, deleted or not. */
#pragma once

#include "model/maintenance/stored_files.h"
#include "model/scan/scan.h"
#include "model/table/union_schema.h"

struct stored_query {
	const struct metadata *metadata;
	const struct union_schema *schema;
	const struct selection *selection;
};

/* Holds the plan, until memo_drop(). */
MUST_CHECK int stored_scan_get(const struct stored_query *query,
			       const struct scan **out, struct error *err);
