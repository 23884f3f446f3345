#include "model/scan/diff.h"

#include "model/scan/diff_match.h"
#include "model/scan/step.h"
#include "model/scan/updates.h"

struct fileset_query diff_files(const struct diff_query *query,
				enum change change,
				enum fileset_content content)
{
	bool added = change == CHANGE_INSERT;

	return (struct fileset_query){
		.context = query->context,
		.snapshot = added ? query->to : query->from,
		.content = content,
		.filter = selection_filter(selection_for(
			selection_unpaired(query->selection), change)),
		.subtracts = true,
		.other = added ? query->from : query->to,
	};
}

struct digest diff_identity(const struct diff_query *query)
{
	struct fileset_query files =
		diff_files(query, CHANGE_INSERT, FILES_ALL);
	struct digest identity = fileset_identity(&files);

	digest_add(&identity, query->schema->identity);
	digest_add(&identity, selection_identity(query->selection));
	return identity;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct diff_query *query = input;
	SCOPED(step_release) struct step step = { *query };
	struct scan *scan = value;

	step.diff.selection = selection_unpaired(query->selection);
	scan_init(scan, query->context, query->schema, step.diff.selection);
	TRY(step_load(&step, err));
	TRY(steps_plan(scan, (struct steps){ &step, 1 }, NULL, err));
	TRY(diff_match(scan, NULL, err));
	TRY(updates_mark(scan, query->selection, NULL, err));
	scan_count_bytes(scan);
	return 0;
}

int diff_get(const struct diff_query *query, const struct scan **out,
	     struct error *err)
{
	static const struct memo_kind kind = { "diff", sizeof(struct scan),
					       build, scan_clear };

	return memo_get(table_context_cache(query->context), &kind,
			diff_identity(query), query, out, err);
}
