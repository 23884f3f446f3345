/* manifests.tsv, and a manifest's info.json. */
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "fs/report/values.h"
#include "model/manifest/manifest_names.h"

#define COUNTS 8

static const char *const count_names[COUNTS] = {
	"sequence_number",	"min_sequence_number", "added_files_count",
	"existing_files_count", "deleted_files_count", "added_rows_count",
	"existing_rows_count",	"deleted_rows_count",
};

static int64_t count_at(const struct manifest_file *file, size_t index)
{
	const int64_t counts[COUNTS] = {
		file->sequence_number,	     file->min_sequence_number,
		file->files[STATUS_ADDED],   file->files[STATUS_EXISTING],
		file->files[STATUS_DELETED], file->rows[STATUS_ADDED],
		file->rows[STATUS_EXISTING], file->rows[STATUS_DELETED],
	};

	return counts[index];
}

static struct span content_of(const struct manifest_file *file)
{
	return file->holds_deletes ? SPAN("deletes") : SPAN("data");
}

static int render_list(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	SCOPED(memo_release) const struct manifest_names *names = NULL;
	SCOPED(buffer_release) struct buffer path = { 0 };

	TRY(manifest_names_get(subject->context, subject->snapshot, &names,
			       err));
	buffer_puts(out, "path\tcontent\tlength\tpartition_spec_id\t"
			 "added_snapshot_id\t");
	for (size_t k = 0; k < COUNTS; k++)
		tsv_text(out, span_of(count_names[k]));
	buffer_puts(out, "manifest_path\n");
	for (size_t i = 0; i < names->list->files.count; i++) {
		const struct manifest_file *file = &names->list->files.items[i];

		path.len = 0;
		buffer_puts(&path, "manifests/");
		file_names_put(&names->names, i, &path);
		tsv_text(out, buffer_span(&path));
		tsv_text(out, content_of(file));
		tsv_count(out, file->length);
		tsv_count(out, file->spec_id);
		tsv_id(out, table_context_snapshot_id(subject->context,
						      file->added_snapshot_id));
		for (size_t k = 0; k < COUNTS; k++)
			tsv_count(out, count_at(file, k));
		tsv_text(out, file->path);
		tsv_end(out);
	}
	return buffer_check(&path, err);
}

static int put_summaries(struct jwrite *w, const struct partition_type *type,
			 const struct manifest_file *file, struct error *err)
{
	jwrite_open(w, "partition_summaries", '[');
	for (size_t i = 0;
	     type && i < MIN(file->summary_count, type->spec->field_count);
	     i++) {
		const struct spec_field *field = &type->spec->fields[i];
		const struct partition_summary *summary = &file->summaries[i];

		jwrite_open(w, NULL, '{');
		jwrite_text(w, "name", span_of(field->name));
		jwrite_literal(w, "contains_null",
			       summary->contains_null ? "true" : "false");
		TRY(values_put_bound(w, "lower_bound", field->transform,
				     type->types[i], summary->lower, err));
		TRY(values_put_bound(w, "upper_bound", field->transform,
				     type->types[i], summary->upper, err));
		jwrite_close(w, '}');
	}
	jwrite_close(w, ']');
	return 0;
}

static int render_info(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	SCOPED(memo_release) const struct manifest_names *names = NULL;
	const struct manifest_file *file;
	struct jwrite w = { out };

	TRY(manifest_names_find(subject->context, subject->snapshot,
				subject->manifest, &names, &file, err));
	jwrite_open(&w, NULL, '{');
	jwrite_text(&w, "manifest_path", file->path);
	jwrite_text(&w, "content", content_of(file));
	json_put_count(&w, "length", file->length);
	json_put_count(&w, "partition_spec_id", file->spec_id);
	json_put_id(&w, "added_snapshot_id",
		    table_context_snapshot_id(subject->context,
					      file->added_snapshot_id));
	for (size_t k = 0; k < COUNTS; k++)
		json_put_count(&w, count_names[k], count_at(file, k));
	json_put_count(&w, "first_row_id", file->first_row_id);
	TRY(put_summaries(&w,
			  table_context_spec(subject->context, file->spec_id),
			  file, err));
	jwrite_close(&w, '}');
	return 0;
}

const struct report manifests_tsv = { DEPENDS_ON_CONTEXT, render_list,
				      .is_cheap = cost_local };
const struct report manifest_info_json = { DEPENDS_ON_CONTEXT, render_info };
