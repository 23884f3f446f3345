#include "fs/report/answer.h"

#include "model/scan/scan_limit.h"
#include "model/scan/stored_scan.h"

#define STORED_COLUMNS "_file,_pos,_live,_last_snapshot_id,*"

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

static int bind_question(struct answer *answer, enum keying keying,
			 struct error *err)
{
	const struct subject *subject = answer->subject;
	const struct question whereabouts = { .step = STEP_SELECT,
					      .text = STORED_COLUMNS,
					      .before = subject->question };
	const struct selection_query query = {
		.cache = table_context_cache(subject->context),
		.question =
			subject->is_stored && !question_has(subject->question,
							    STEP_SELECT) ?
				&whereabouts :
				subject->question,
		.schema = answer->schema,
		.columns = answer->file_scan ? answer->columns : NULL,
		.columns_owner = answer->file_scan,
		.has_lineage = subject->context->format_version >= 3 &&
			       !subject->file_holds_deletes,
		.has_changes = subject->is_diff || subject_has_history(subject),
		.is_stored = subject->is_stored,
		.keying = keying,
	};

	TRY(selection_get(&query, &answer->selection, err));
	if (answer->selection)
		answer->columns = &answer->selection->columns.flat;
	return 0;
}

int answer_open_for(struct answer *answer, const struct subject *subject,
		    enum keying keying, struct error *err)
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
	if (subject->is_stored) {
		TRY(union_schema_get(subject->context, &answer->every_column,
				     err));
		answer->schema = answer->every_column->schema;
	}
	answer->columns = &answer->schema->root;
	if (subject->file_holds_deletes) {
		const struct scan_query query = plain_query(answer);

		TRY(scan_get(&query, &answer->file_scan, err));
		answer->columns = &answer->file_scan->columns;
	}
	return bind_question(answer, keying, err);
}

int answer_open(struct answer *answer, const struct subject *subject,
		struct error *err)
{
	return answer_open_for(answer, subject, KEY_IF_ASKED, err);
}

int answer_open_files(struct answer *answer, const struct subject *subject,
		      struct error *err)
{
	*answer = (struct answer){ .subject = subject,
				   .snapshot = subject_snapshot(subject) };
	return subject->question ? answer_open(answer, subject, err) : 0;
}

/* What went wrong when the file was looked up will most likely do so again. */
static int check_latest(const struct subject *subject, struct error *err)
{
	SCOPED(metadata_release) struct metadata *latest = NULL;

	if (!subject->may_be_stale)
		return 0;
	TRY(table_surely_latest(subject->table, &latest, err));
	return error_set(err, -ESTALE,
			 "the latest version was not to be had when the file "
			 "was opened");
}

static int scan_stored(const struct answer *answer, const struct scan **out,
		       struct error *err)
{
	const struct stored_query query = { .metadata =
						    answer->subject->metadata,
					    .schema = answer->every_column,
					    .selection = answer->selection };

	TRY(check_latest(answer->subject, err));
	return stored_scan_get(&query, out, err);
}

int answer_scan(const struct answer *answer, const struct scan **out,
		struct error *err)
{
	struct diff_query diff = subject_diff(answer->subject);
	struct scan_query query = plain_query(answer);

	diff.schema = answer->schema;
	diff.selection = query.selection = answer->selection;
	if (answer->subject->is_stored)
		TRY(scan_stored(answer, out, err));
	else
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

	diff.selection = answer->selection;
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

int answer_fileset(const struct answer *answer, enum change change,
		   enum fileset_content content, const struct fileset **out,
		   struct error *err)
{
	struct fileset_query query = answer_files(answer, change, content);
	const struct stored_files *stored;

	if (!answer->subject->is_stored)
		return fileset_get(&query, out, err);
	query.snapshot = NULL;
	if (content == FILES_DELETES)
		return fileset_get(&query, out, err);
	TRY(check_latest(answer->subject, err));
	TRY(stored_files_get(answer->subject->metadata, query.filter, &stored,
			     err));
	*out = &stored->set;
	return 0;
}

struct changelog_query answer_changelog(const struct answer *answer)
{
	return (struct changelog_query){
		.metadata = answer->subject->metadata,
		.last = answer->snapshot,
		.except = answer->subject->base,
		.schema = answer->schema,
		.selection = answer->selection,
	};
}

void answer_release(struct answer *answer)
{
	selection_drop(answer->selection);
	memo_drop(answer->file_scan);
	memo_drop(answer->every_column);
	*answer = (struct answer){ 0 };
}
