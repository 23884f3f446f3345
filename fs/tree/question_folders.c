/* The files of rows that many folders have, and the questions below them. */
#include "fs/report/answer.h"
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "model/base/jscan.h"
#include "model/filter/filter_parse.h"
#include "model/filter/tokens.h"

static const struct subject *subject_of(const struct visit *visit)
{
	return &visit->folder->subject;
}

static bool is_of_diff(const struct visit *visit)
{
	return subject_of(visit)->is_diff;
}

static bool has_history(const struct visit *visit)
{
	return subject_has_history(subject_of(visit));
}

static bool has_changes(const struct visit *visit)
{
	return is_of_diff(visit) || has_history(visit);
}

/* Trends and edits compare whole answers, of which each snapshot has one. */
static bool is_whole(const struct visit *visit)
{
	return !subject_of(visit)->asks_change_type &&
	       question_limit(subject_of(visit)->question) == NO_LIMIT;
}

/* A second key is refused, with a reason for whoever names it all the same. */
static bool awaits_key(const struct visit *visit)
{
	return !question_has(subject_of(visit)->question, STEP_KEY);
}

static bool has_key(const struct visit *visit)
{
	const struct subject *subject = subject_of(visit);
	const struct table_context *context = visit->now->context;
	const struct schema *schema = context->current_schema;
	struct error ignored; /* reading the file will report it */
	struct span ids, id;

	if (!awaits_key(visit) ||
	    (subject->snapshot && snapshot_schema(subject->snapshot, context,
						  &schema, &ignored) < 0))
		return true;
	ids = schema_identifier_ids(schema);
	return jscan_next_element(&ids, &id);
}

static bool has_edits(const struct visit *visit)
{
	return is_whole(visit) && has_key(visit);
}

static bool has_files(const struct visit *visit)
{
	return !subject_of(visit)->is_log;
}

static bool is_of_snapshot(const struct visit *visit)
{
	return !is_of_diff(visit);
}

/* Only the changelog has a change type, among the files of a table's folder. */
static bool has_rows(const struct visit *visit)
{
	return has_files(visit) &&
	       (is_of_diff(visit) || !subject_of(visit)->asks_change_type);
}

static bool has_sql(const struct visit *visit)
{
	return has_rows(visit) && !is_of_diff(visit) &&
	       !subject_of(visit)->is_stored &&
	       !subject_of(visit)->file_holds_deletes;
}

/* There can be thousands of partitions and files, and a walk lists them all. */
static bool is_prominent(const struct visit *visit)
{
	const struct subject *subject = subject_of(visit);

	return subject->question || (!subject->partition && !subject->file);
}

static bool never(const struct visit *visit)
{
	(void)visit;
	return false;
}

/* A question is checked at each step, so that the wrong one is refused. */
static int check_question(const struct visit *visit, struct node *child,
			  struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	struct subject subject = child->subject;

	subject.context = visit->now->context;
	TRY(answer_open(&answer, &subject, err));
	child->subject.asks_change_type =
		answer.selection && answer.selection->sides[CHANGE_DELETE];
	return 0;
}

const struct child pruned_file_children[] = {
	{ "files.tsv", &files_tsv },
	/* These are where the paths in files.tsv lead. */
	{ "data", .kind = &raw_files_kind, .variant = FOLDER_DATA,
	  .exists = is_of_snapshot, .is_listed = never },
	{ "deletes", .kind = &raw_files_kind, .variant = FOLDER_DELETES,
	  .exists = is_of_snapshot, .is_listed = never },
	{ "added", .kind = &raw_files_kind, .variant = FOLDER_ADDED,
	  .exists = is_of_diff, .is_listed = never },
	{ "removed", .kind = &raw_files_kind, .variant = FOLDER_REMOVED,
	  .exists = is_of_diff, .is_listed = never },
	{ 0 },
};

static const struct child question_children[] = {
	{ .group = row_children },
	{ .group = changelog_children, .exists = has_history },
	{ .group = pruned_file_children, .exists = has_files },
	{ "plan.txt", &plan_txt },
	{ 0 },
};

static const struct node_kind question_kind = { .children = question_children };
/* In the table's folder, edits come and go with the identifier fields. */
static const struct node_kind table_question_kind = { .children =
							      question_children,
						      .changes = true };

static int find_step(const struct visit *visit, struct node *child,
		     struct error *err)
{
	enum question_step step = (enum question_step)visit->folder->variant;
	struct question *question;
	uint64_t limit;

	/* Shells, editors and git look for names of their own everywhere. */
	if (step == STEP_WHERE ? !filter_has_operator(span_of(child->name)) :
				 child->name[0] == '.')
		return node_absent(err);
	if (step == STEP_LIMIT && !question_parse_limit(child->name, &limit))
		return error_question(err, "a limit is a whole number of rows, "
					   "of at most 18 digits");
	question = arena_array(&child->arena, 1, sizeof(*question));
	if (!question)
		return error_memory(err);
	*question = (struct question){ .step = step,
				       .text = child->name,
				       .before = child->subject.question };
	child->kind =
		child->subject.snapshot ? &question_kind : &table_question_kind;
	child->subject.question = question;
	return check_question(visit, child, err);
}

#define STEP_KIND(readme)                                                   \
	{                                                                   \
		.children = (const struct child[]){ { "README", (readme) }, \
						    { 0 } },                \
		.find = find_step, .changes = true, .parses_names = true    \
	}

static const struct node_kind where_kind = STEP_KIND(&where_readme);
static const struct node_kind select_kind = STEP_KIND(&select_readme);
static const struct node_kind limit_kind = STEP_KIND(&limit_readme);
static const struct node_kind key_kind = STEP_KIND(&key_readme);

static int explain_no_edits(const struct visit *visit, struct node *node,
			    struct error *err)
{
	int rc =
		error_set(err, -ENOENT,
			  is_whole(visit) ? NO_KEY_ADVICE :
					    "there are no edits under a limit, "
					    "or a filter on _change_type");

	node_log(node, NULL, err);
	return rc;
}

/* A name that is absent, but that someone may well have expected. */
static const struct node_kind no_edits_kind = { .prepare = explain_no_edits };

#define EDIT_CHILDREN(tsv, txt)                                      \
	{                                                            \
		{ "edits.tsv", (tsv), .exists = has_edits },         \
			{ "edits.txt", (txt), .exists = has_edits }, \
			{ "edits.tsv", .kind = &no_edits_kind,       \
			  .is_listed = never },                      \
			{ "edits.txt", .kind = &no_edits_kind,       \
			  .is_listed = never },                      \
		{                                                    \
			0                                            \
		}                                                    \
	}

static const struct child diff_edits[] =
	EDIT_CHILDREN(&diff_edits_tsv, &diff_edits_txt);
static const struct child log_edits[] =
	EDIT_CHILDREN(&log_edits_tsv, &log_edits_txt);

static const struct child further_files[] = {
	{ "rows.tsv", &rows_tsv },
	{ "rows.parquet", &rows_parquet },
	{ "head.txt", &head_txt },
	{ "count.txt", &count_txt },
	{ "query.sql", &query_sql, .exists = has_sql },
	{ 0 },
};

const struct child step_children[] = {
	{ "where", .kind = &where_kind, .variant = STEP_WHERE },
	{ "select", .kind = &select_kind, .variant = STEP_SELECT },
	{ "limit", .kind = &limit_kind, .variant = STEP_LIMIT },
	{ "key", .kind = &key_kind, .variant = STEP_KEY, .exists = has_changes,
	  .is_listed = awaits_key },
	{ 0 },
};

const struct child row_children[] = {
	{ "rows.csv", &rows_csv, .exists = has_rows },
	{ "rows.jsonl", &rows_jsonl, .exists = has_rows },
	{ .group = further_files,
	  .exists = has_rows,
	  .is_listed = is_prominent },
	{ .group = diff_edits, .exists = is_of_diff },
	{ .group = step_children, .is_listed = is_prominent },
	{ 0 },
};

const struct child changelog_children[] = {
	{ "changelog.csv", &changelog_csv },
	{ "changelog.jsonl", &changelog_jsonl },
	{ "changelog.tsv", &changelog_tsv },
	{ .group = log_edits },
	{ "trend.tsv", &trend_tsv, .exists = is_whole },
	{ "trend.svg", &trend_svg, .exists = is_whole },
	{ 0 },
};
