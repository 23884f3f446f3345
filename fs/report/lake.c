/* The two files in a catalog's root, and in each of its namespaces. */
#include "fs/report/lake.h"

#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/catalog/survey.h"
#include "model/table/file_names.h"

void lake_put_name(struct buffer *out, struct span level)
{
	size_t start = out->len;

	name_escape(out, level, span_is(level, STATUS_FOLDER) ? "." : "");
	name_shorten(out, start);
}

/* From the folder `depth` levels down. A namespace's ends in a slash. */
static int put_path(struct buffer *out, const struct survey_row *row,
		    size_t depth, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	for (size_t i = depth; i < row->name.count; i++) {
		buffer_puts(&path, i > depth ? "/" : "");
		lake_put_name(&path, span_of(row->name.levels[i]));
	}
	if (row->is_namespace)
		buffer_puts(&path, path.len ? "/" : "./");
	tsv_text(out, buffer_span(&path));
	return buffer_check(&path, err);
}

static void put_figures(struct buffer *out, const struct survey_row *row)
{
	const int64_t counts[] = { row->records,    row->files_bytes,
				   row->data_files, row->delete_files,
				   row->snapshots,  row->format_version };

	if (row->problem || row->last_commit_ms == UNKNOWN)
		tsv_count(out, UNKNOWN);
	else
		tsv_time(out, row->last_commit_ms);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		tsv_count(out, row->problem ? UNKNOWN : counts[i]);
}

static int render_tables(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	SCOPED(survey_release) struct survey survey = { 0 };

	TRY(survey_take(&survey, subject->catalog, subject->name, err));
	tsv_header(out, "table last_commit_at total_records total_files_size "
			"total_data_files total_delete_files snapshots "
			"format_version error");
	for (size_t i = 0; i < survey.rows.count; i++) {
		const struct survey_row *row = &survey.rows.items[i];

		TRY(put_path(out, row, subject->name.count, err));
		put_figures(out, row);
		tsv_text(out, span_of(row->problem));
		tsv_end(out);
	}
	return 0;
}

const struct report tables_tsv = { DEPENDS_ON_MOMENT, render_tables,
				   .is_cheap = cost_never };

const struct report namespace_readme = {
	.text = "Apache Iceberg tables, mounted read-only by icebergfs.\n\n"
		"  tables.tsv   a line for each table at any depth below, made "
		"when you read it\n"
		"  NAMESPACE/   more of the same\n"
		"  TABLE/       README  rows.csv  schema.txt  history.tsv  "
		"snapshots/  ...\n"
		"  VIEW/        view.sql  view.json\n\n"
		"Try:\n"
		"  column -ts$'\\t' tables.tsv | less -S          # what is "
		"here?\n"
		"  sort -t$'\\t' -k4,4nr tables.tsv | head        # which are "
		"the largest?\n"
		"  sed 1d tables.tsv | sort -t$'\\t' -k2,2 | head # which have "
		"gone stale?\n\n"
		"Listing a folder loads no table. If something fails, "
		".icebergfs/errors at the\nmount's root says why.\n"
};
