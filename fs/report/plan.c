/* plan.txt: a question as it was understood, and what pruning leaves of it. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/filter_text.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"
#include "model/maintenance/stored_files.h"

#define LABEL "%-14s"
#define INDENT "              "

static void put_typed_columns(struct buffer *out, const char *label,
			      const struct column_list *list)
{
	for (size_t i = 0; i < list->flat.child_count; i++) {
		const struct field *column = &list->flat.children[i];

		buffer_printf(out, LABEL, i ? "" : label);
		escape_line(out, span_of(column->name));
		buffer_puts(out, ": ");
		escape_line(out, span_of(field_type_name(column)));
		buffer_putc(out, '\n');
	}
}

static int put_filter(struct buffer *out, const char *label,
		      const struct filter *filter, struct error *err)
{
	struct query_writer w = { .out = out, .dialect = DIALECT_OURS };

	buffer_printf(out, LABEL, label);
	if (filter)
		TRY(filter_put(&w, filter, "\n" INDENT "AND ", err));
	buffer_puts(out, filter ? "\n" : "none\n");
	return 0;
}

static int put_question(struct buffer *out, const struct answer *answer,
			struct error *err)
{
	static const char *const labels[] = {
		[CHANGE_DELETE] = "For a DELETE",
		[CHANGE_INSERT] = "For an INSERT",
		[CHANGE_UPDATE_BEFORE] = "For a BEFORE",
		[CHANGE_UPDATE_AFTER] = "For an AFTER",
	};
	const struct selection *selection = answer->selection;
	const struct filter *filter = selection_filter(selection);

	if (selection && selection->sides[CHANGE_DELETE]) {
		for (size_t i = CHANGE_DELETE;
		     i < CHANGE_KINDS && selection->sides[i]; i++)
			TRY(put_filter(out, labels[i],
				       selection->sides[i]->filter, err));
	} else {
		TRY(put_filter(out, "Filter", filter, err));
	}
	if (filter)
		put_typed_columns(out, "Types", &filter->columns);
	if (selection && selection->has_select)
		put_typed_columns(out, "Columns", &selection->columns);
	if (selection)
		put_typed_columns(out, "Key", &selection->key);
	if (answer->limit != NO_LIMIT)
		buffer_printf(
			out, LABEL "%s\n", "Limit",
			humanize_counted((int64_t)answer->limit, "row").text);
	return 0;
}

/* What the manifest list records, so that no pruned manifest is opened. */
struct totals {
	int64_t manifests, files;
};

static struct totals totals_of(const struct manifest_list *list, bool deletes)
{
	struct totals totals = { 0 };

	for (size_t i = 0; list && i < list->files.count; i++) {
		const struct manifest_file *file = &list->files.items[i];

		if (file->holds_deletes != deletes)
			continue;
		totals.manifests++;
		totals.files = count_add(totals.files,
					 manifest_file_live(file->files));
	}
	return totals;
}

static void put_left(struct buffer *out, const struct fileset *set,
		     int64_t total)
{
	buffer_printf(out, "  %-12s%s of %s\n", "Files",
		      humanize_count((int64_t)set->entries.count).text,
		      humanize_count(total).text);
	buffer_printf(out, "  %-12s%s\n  %-12s%s\n", "Records",
		      humanize_count(set->record_count).text, "Bytes",
		      humanize_count(set->size_bytes).text);
}

static int put_stored_files(struct buffer *out, const struct answer *answer,
			    struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;

	TRY(answer_fileset(answer, CHANGE_NONE, FILES_DATA, &set, err));
	buffer_puts(out, "\nData of any snapshot left by pruning\n");
	put_left(out, set,
		 (int64_t)((const struct stored_files *)set)->unpruned_count);
	return 0;
}

static int put_files(struct buffer *out, const char *label,
		     struct fileset_query query, struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	struct totals totals;

	TRY(fileset_get(&query, &set, err));
	totals = totals_of(set->list, query.content == FILES_DELETES);
	if (query.content == FILES_DELETES && !totals.manifests)
		return 0;
	buffer_printf(out, "\n%s\n  %-12s%s of %s\n", label, "Manifests",
		      humanize_count((int64_t)set->manifests_read).text,
		      humanize_count(totals.manifests).text);
	put_left(out, set, totals.files);
	return 0;
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };

	TRY(answer_open(&answer, subject, err));
	TRY(put_question(out, &answer, err));
	if (subject->env->no_pruning)
		buffer_printf(out, LABEL "off\n", "Pruning");
	if (subject->is_stored)
		return put_stored_files(out, &answer, err);
	if (subject->is_log)
		buffer_puts(out, "\nWhat follows is of the last snapshot. The "
				 "others are pruned likewise.\n");
	if (!subject->is_diff) {
		TRY(put_files(out, "Data left by pruning",
			      answer_files(&answer, CHANGE_NONE, FILES_DATA),
			      err));
		return put_files(
			out, "Deletes left by pruning",
			answer_files(&answer, CHANGE_NONE, FILES_DELETES), err);
	}
	TRY(put_files(out, "Removed data left by pruning",
		      answer_files(&answer, CHANGE_DELETE, FILES_DATA), err));
	TRY(put_files(out, "Added data left by pruning",
		      answer_files(&answer, CHANGE_INSERT, FILES_DATA), err));
	return put_files(out, "Added deletes left by pruning",
			 answer_files(&answer, CHANGE_INSERT, FILES_DELETES),
			 err);
}

const struct report plan_txt = { .depends = DEPENDS_ON_ROWS,
				 .render = render,
				 .is_cheap = cost_few_files };
