/* The rows that differ between two snapshots. */
#pragma once

#include "model/scan/scan.h"

/* Either snapshot may be NULL, the empty table. */
struct diff_query {
	const struct table_context *context;
	const struct snapshot *from, *to;
	const struct schema *schema;	   /* one of the context's */
	const struct selection *selection; /* optional */
};

/* The files that `change` is about: removed on the way, or added. */
struct fileset_query diff_files(const struct diff_query *query,
				enum change change,
				enum fileset_content content);

/* Covers all that its rows depend on. */
struct digest diff_identity(const struct diff_query *query);

/* Holds a plan, until memo_drop(): the deletes, and then the inserts. */
MUST_CHECK int diff_get(const struct diff_query *query, const struct scan **out,
			struct error *err);
