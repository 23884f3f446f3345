#include "fs/report/answer.h"

#include "model/scan/scan_count.h"

static struct scan_query plain_query(const struct answer *answer)
{
	struct scan_query query = {
		.files = subject_files(answer->subject, FILES_DATA),
		.schema = answer->schema,
	};

	query.files.snapshot = answer->snapshot;
	query.files.file = answer->subject->file;
	return query;
}

static int bind_question(struct answer *answer, struct error *err)
{
	const struct subject *subject = answer->subject;
	const struct selection_query query = {
		.cache = table_context_cache(subject->context),
		.question = subject->question,
		.schema = answer->schema,
		.columns = answer->file_scan ? answer->columns : NULL,
		.columns_owner = answer->file_scan,
		.has_lineage = subject->context->format_version >= 3 &&
			       !subject->file_holds_deletes,
		/* A table's own folder has the changelog. */
		.has_changes = subject->is_diff || !subject->snapshot,
	};

	TRY(selection_get(&query, &answer->selection, err));
	if (answer->selection)
		answer->columns = &answer->selection->columns.flat;
	return 0;
}

int answer_open(struct answer *answer, const struct subject *subject,
		struct error *err)
{
	*answer = (struct answer){
		.subject = subject,
		.snapshot = subject_snapshot(subject),
		.schema = subject->context->current_schema,
		.limit = question_limit(subject->question),
	};
	if (subject->snapshot)
		TRY(snapshot_schema(subject->snapshot, subject->context,
				    &answer->schema, err));
	answer->columns = &answer->schema->root;
	if (subject->file_holds_deletes) {
		const struct scan_query query = plain_query(answer);

		TRY(scan_get(&query, &answer->file_scan, err));
		answer->columns = &answer->file_scan->columns;
	}
	return bind_question(answer, err);
}

int answer_open_files(struct answer *answer, const struct subject *subject,
		      struct error *err)
{
	*answer = (struct answer){ .subject = subject,
				   .snapshot = subject_snapshot(subject) };
	return subject->question ? answer_open(answer, subject, err) : 0;
}

int answer_scan(const struct answer *answer, const struct scan **out,
		struct error *err)
{
	struct diff_query diff = subject_diff(answer->subject);
	struct scan_query query = plain_query(answer);

	diff.schema = answer->schema;
	diff.selection = query.selection = answer->selection;
	TRY(answer->subject->is_diff ? diff_get(&diff, out, err) :
				       scan_get(&query, out, err));
	return scan_limit(out, answer->limit, err);
}

struct fileset_query answer_files(const struct answer *answer,
				  enum change change,
				  enum fileset_content content)
{
	struct diff_query diff = subject_diff(answer->subject);
	struct fileset_query query = plain_query(answer).files;

	diff.selection = selection_for(answer->selection, change);
	if (change != CHANGE_NONE)
		return diff_files(&diff, change, content);
	query.content = content;
	query.filter = selection_filter(answer->selection);
	return query;
}

struct line_layout answer_layout(const struct answer *answer,
				 enum text_style style)
{
	return (struct line_layout){
		.style = answer->subject->spreadsheet ?
				 style_for_spreadsheets(style) :
				 style,
		.columns = answer->columns,
		.lead = answer->subject->is_diff ? LEAD_CHANGE : LEAD_NONE,
		.taken_names = &answer->schema->root,
	};
}

void answer_release(struct answer *answer)
{
	selection_drop(answer->selection);
	memo_drop(answer->file_scan);
	*answer = (struct answer){ 0 };
}
