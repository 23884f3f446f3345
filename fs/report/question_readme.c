/* The READMEs of a question's steps, with this table's own columns. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"

#define STEPS                                                                  \
	"\nSteps chain in any order: where/A/where/B/select/C/limit/N/. Each " \
	"folder has\nrows.csv, .jsonl, .tsv and .parquet, head.txt, "          \
	"count.txt, files.tsv and plan.txt.\nIf a name is refused, "           \
	".icebergfs/errors at the mount's root says why.\n"

/* Percent-encoded, a name needs no quotes in a shell or in a question. */
static void put_name(struct buffer *out, const struct field *column)
{
	if (column->name[0] == '.')
		buffer_puts(out, "%2E");
	escape_url(out, span_of(column->name + (column->name[0] == '.')), "");
}

static bool is_short(const struct field *column)
{
	return column->name[0] && strlen(column->name) <= 32;
}

/* The first column whose kind lies between the two, or NULL. */
static const struct field *first_of(const struct field *columns,
				    enum type_kind first, enum type_kind last)
{
	for (size_t i = 0; i < columns->child_count; i++) {
		const struct field *column = &columns->children[i];

		if (column->type.kind >= first && column->type.kind <= last &&
		    is_short(column))
			return column;
	}
	return NULL;
}

static void put_example(struct buffer *out, const char *before,
			const struct field *column, const char *after)
{
	if (!column)
		return;
	buffer_printf(out, "  cat %s", before);
	put_name(out, column);
	buffer_printf(out, "%s\n", after);
}

/* A filter may use the columns that a select leaves out. */
static const struct field *all_columns(const struct answer *answer)
{
	return answer->file_scan ? &answer->file_scan->columns :
				   &answer->schema->root;
}

static int render_where(const struct subject *subject, struct buffer *out,
			struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	const struct field *columns, *time;

	TRY(answer_open(&answer, subject, err));
	columns = all_columns(&answer);
	time = first_of(columns, TYPE_TIMESTAMP, TYPE_TIMESTAMPTZ);
	time = time ? time : first_of(columns, TYPE_DATE, TYPE_DATE);
	buffer_puts(out, "where/FILTER/ has only the rows for which FILTER is "
			 "true. From the folder above:\n\n");
	put_example(out, "where/", first_of(columns, TYPE_INT, TYPE_DECIMAL),
		    "=1..100/head.txt");
	if (time && answer.snapshot) {
		buffer_puts(out, "  cat where/");
		put_name(out, time);
		buffer_printf(
			out, "=%.7s/count.txt\n",
			humanize_time(answer.snapshot->timestamp_ms).text);
	}
	put_example(out, "where/\"",
		    first_of(columns, TYPE_STRING, TYPE_STRING),
		    " like 'a%'\"/rows.csv");
	put_example(out, "where/",
		    first_of(columns, TYPE_UNKNOWN, TYPE_VARIANT),
		    "=null/plan.txt");
	buffer_puts(
		out,
		"\nFILTER is SQL's, always a column against values:\n"
		"  = != < <= > >=   [not] in (...)   [not] between   [not] "
		"like\n"
		"  is [not] null   is [not] nan   and   or   not   (...)\n\n"
		"Short forms need no quotes:\n"
		"  region=asia   id=7,44,90   id=100..200   id=100..   "
		"region=null\n"
		"  ts=2026-11 is the whole month, in UTC. %XX is a byte, so / "
		"is %2F.\n\n"
		"DuckDB and ClickHouse take a folder id=1..9 for a partition, "
		"and overwrite\nevery id. Give DuckDB "
		"hive_partitioning=false, or write id==1..9; give\nClickHouse "
		"use_hive_partitioning=0.\n" STEPS);
	return 0;
}

static int render_select(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	const struct field *column;

	TRY(answer_open(&answer, subject, err));
	column = first_of(all_columns(&answer), TYPE_UNKNOWN, TYPE_VARIANT);
	buffer_puts(out,
		    "select/COLUMNS/ has only those columns, in that order. "
		    "From the folder above:\n\n");
	put_example(out, "select/", column, "/head.txt");
	buffer_puts(
		out,
		"  cat select/_file,_pos,\\*/head.txt\n\n"
		"A nested field is a.b, any other name is \"quoted\", and * is "
		"all of the schema's.\n_file and _pos say where a row is "
		"stored, "
		"and version 3 has _row_id and\n"
		"_last_updated_sequence_number.\n" STEPS);
	return 0;
}

static int render_key(const struct subject *subject, struct buffer *out,
		      struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	const struct field *column;

	TRY(answer_open(&answer, subject, err));
	column = first_of(all_columns(&answer), TYPE_UNKNOWN, TYPE_VARIANT);
	buffer_puts(out,
		    "key/COLUMNS/ is the folder above, with rows identified "
		    "by those columns. A deleted\nrow and an inserted one with "
		    "the same key are then an update. From there:\n\n");
	put_example(out, "key/", column, "/edits.txt");
	put_example(out, "key/", column, "/edits.tsv");
	put_example(out, "key/", column,
		    subject->is_diff ? "/rows.csv" : "/changelog.csv");
	buffer_puts(
		out,
		"\nedits.tsv has a line for each insert, each delete and each "
		"cell that an update\nchanged, and edits.txt counts them. "
		"Elsewhere an update is two rows,\nUPDATE_BEFORE and "
		"UPDATE_AFTER. Put commas between the columns of a key; "
		"version "
		"3\nalso has _row_id. If the schema has identifier fields, the "
		"folder above has\nedits.tsv and edits.txt by those.\n" STEPS);
	return 0;
}

/* Only a delete file's columns take any reading to find. */
static bool is_cheap(const struct subject *subject)
{
	return !subject->file_holds_deletes || cost_few_files(subject);
}

const struct report where_readme = { .depends = DEPENDS_ON_ROWS,
				     .render = render_where,
				     .is_cheap = is_cheap };
const struct report select_readme = { .depends = DEPENDS_ON_ROWS,
				      .render = render_select,
				      .is_cheap = is_cheap };
const struct report key_readme = { .depends = DEPENDS_ON_ROWS,
				   .render = render_key };
const struct report limit_readme = {
	.text = "limit/N/ has only the first N rows, so a program that asks "
		"for "
		"a file's size\ngets it at once. From the folder above:\n\n"
		"  cat limit/5/rows.jsonl\n  cat limit/100/head.txt\n" STEPS
};
