/* query.sql: the same question, for an engine. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/filter_text.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"
#include "model/io/location.h"

struct query {
	struct answer answer;
	const struct snapshot *pinned; /* or NULL */
	/*
	 * For a partition or one file, which engines have no plainer name for.
	 */
	const struct fileset *files;
};

static const char *const engines[] = { [DIALECT_TRINO] = "Trino",
				       [DIALECT_SPARK] = "Spark",
				       [DIALECT_DUCKDB] = "DuckDB" };

static void query_release(struct query *query)
{
	memo_drop(query->files);
	answer_release(&query->answer);
}

static void put_columns(struct query_writer *w,
			const struct selection *selection)
{
	const struct column_list *list = selection ? &selection->columns : NULL;

	if (!list || !selection->has_select) {
		buffer_putc(w->out, '*');
		return;
	}
	for (size_t i = 0; i < list->flat.child_count; i++) {
		const struct field *column = &list->flat.children[i];

		buffer_puts(w->out, i ? ", " : "");
		filter_put_column(w, list, i);
		if (column->id == list->nested.children[i].id &&
		    !column_is_metadata(column))
			continue;
		buffer_puts(w->out, " AS ");
		literal_put_name(w, span_of(column->name));
	}
}

/* Outside a catalog, its folder is the best guess at a table's name. */
static void put_table(struct query_writer *w, const struct subject *subject)
{
	struct identifier name = table_identifier(subject->table);

	if (name.count)
		literal_put_table(w, name);
	else
		literal_put_name(w, location_name(span_of(
					    subject->context->locator.root)));
}

static void put_version(struct query_writer *w, const struct snapshot *snapshot)
{
	static const char *const forms[] = {
		[DIALECT_TRINO] = " FOR VERSION AS OF %s",
		[DIALECT_SPARK] = " VERSION AS OF %s",
		[DIALECT_DUCKDB] = " AT (VERSION => %s)",
	};

	buffer_printf(w->out, forms[w->dialect],
		      humanize_id(snapshot->id).text);
}

static void put_files(struct query_writer *w, const struct fileset *files)
{
	if (!files->entries.count) {
		buffer_puts(w->out, "FALSE");
		return;
	}
	filter_put_metadata_column(w, COLUMN_FILE);
	for (size_t i = 0; i < files->entries.count; i++) {
		buffer_puts(w->out, i ? ",\n    " : " IN (");
		literal_put_string(
			w, manifest_entry_path(files->entries.items[i]));
	}
	buffer_putc(w->out, ')');
}

static int put_statement(struct query_writer *w, const struct query *query,
			 struct error *err)
{
	const struct answer *answer = &query->answer;
	const struct filter *filter = selection_filter(answer->selection);

	buffer_puts(w->out, "SELECT ");
	put_columns(w, answer->selection);
	buffer_puts(w->out, "\nFROM ");
	put_table(w, answer->subject);
	if (query->pinned)
		put_version(w, query->pinned);
	if (filter) {
		buffer_puts(w->out, "\nWHERE ");
		TRY(filter_put(w, filter, "\n  AND ", err));
	}
	if (query->files) {
		buffer_puts(w->out, filter ? "\n  AND " : "\nWHERE ");
		put_files(w, query->files);
	}
	if (answer->limit != NO_LIMIT) {
		buffer_puts(w->out, "\nLIMIT ");
		buffer_put_number(w->out, answer->limit);
	}
	buffer_puts(w->out, ";\n");
	return buffer_check(w->out, err);
}

static int put_for(struct buffer *out, const struct query *query,
		   enum dialect dialect, struct error *err)
{
	SCOPED(buffer_release) struct buffer statement = { 0 };
	struct query_writer w = { .out = &statement, .dialect = dialect };

	TRY(put_statement(&w, query, err));
	if (w.obstacle) {
		buffer_printf(out, "-- %s has no way to say %s.\n",
			      engines[dialect], w.obstacle);
		return 0;
	}
	buffer_printf(out, "-- %s:\n", engines[dialect]);
	for (struct span rest = buffer_span(&statement); rest.len;) {
		buffer_puts(out, dialect == DIALECT_TRINO ? "" : "--   ");
		buffer_put(out, span_split(&rest, '\n'));
		buffer_putc(out, '\n');
	}
	return 0;
}

static int prepare(struct query *query, const struct subject *subject,
		   struct error *err)
{
	const struct schema *own = NULL;
	struct fileset_query files;

	TRY(answer_open(&query->answer, subject, err));
	if (query->answer.snapshot)
		TRY(snapshot_schema(query->answer.snapshot, subject->context,
				    &own, err));
	if (own == query->answer.schema)
		query->pinned = query->answer.snapshot;
	if (!subject->partition && !subject->file)
		return 0;
	files = answer_files(&query->answer, CHANGE_NONE, FILES_DATA);
	files.filter = NULL;
	return fileset_get(&files, &query->files, err);
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(query_release) struct query query = { 0 };

	TRY(prepare(&query, subject, err));
	if (!table_identifier(subject->table).count)
		buffer_puts(out,
			    "-- No catalog named this table, so its name is "
			    "a guess.\n");
	if (query.answer.snapshot && !query.pinned)
		buffer_puts(out,
			    "-- The snapshot is not pinned: the schema has "
			    "changed since it was made,\n-- and an engine "
			    "would read it under the old one.\n");
	if (query.answer.limit != NO_LIMIT)
		buffer_puts(out,
			    "-- An engine's LIMIT may pick other rows than "
			    "the first.\n");
	for (enum dialect dialect = DIALECT_TRINO; dialect <= DIALECT_DUCKDB;
	     dialect++) {
		buffer_puts(out, dialect == DIALECT_TRINO ? "" : "\n");
		TRY(put_for(out, &query, dialect, err));
	}
	return 0;
}

static bool is_cheap(const struct subject *subject)
{
	return (!subject->partition && !subject->file) ||
	       cost_few_files(subject);
}

const struct report query_sql = { .depends = DEPENDS_ON_ROWS,
				  .render = render,
				  .is_cheap = is_cheap };
