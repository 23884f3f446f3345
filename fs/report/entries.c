/* Whole manifest entries: entries.jsonl, and a file's info.json. */
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/values.h"
#include "model/manifest/entry_extras.h"
#include "model/manifest/manifest_names.h"
#include "model/scan/datafile.h"
#include "model/scan/delete_index.h"

struct page {
	struct jwrite w;
	const struct table_context *context;
	const struct schema *schema;
};

static bool has_path(const struct schema *schema, const char *path)
{
	for (size_t i = 0; i < schema->columns.count; i++)
		if (!strcmp(schema->columns.items[i].path, path))
			return true;
	return false;
}

/* By the snapshot's own name for it, where it has one. */
static struct schema_column find_column(const struct page *page, int64_t id)
{
	const struct schema_column *column = schema_find(page->schema, id);
	const struct field *reserved =
		id == (int32_t)id ?
			field_find(&datafile_position_columns, (int32_t)id) :
			NULL;

	if (column)
		return *column;
	column = table_context_column(page->context, id);
	if (!column)
		return (struct schema_column){ reserved,
					       reserved ? reserved->name :
							  NULL };
	/* A dropped column must not pass for a later one of its name. */
	return (struct schema_column){ column->field,
				       has_path(page->schema, column->path) ?
					       NULL :
					       column->path };
}

static int put_metrics(struct page *page, const struct entry_extras *extras,
		       enum metric_kind kind, struct error *err)
{
	static const char *const names[METRIC_KINDS] = {
		"column_sizes",	    "value_counts", "null_value_counts",
		"nan_value_counts", "lower_bounds", "upper_bounds",
	};
	struct jwrite *w = &page->w;

	jwrite_open(w, names[kind], '{');
	for (size_t i = 0; i < extras->metrics.count; i++) {
		const struct metric *metric = &extras->metrics.items[i];
		struct schema_column column;
		struct phrase id;

		if (metric->kind != kind)
			continue;
		column = find_column(page, metric->field_id);
		id = humanize_id(metric->field_id);
		jwrite_key(w, span_of(column.path ? column.path : id.text));

		if (kind < METRIC_LOWER)
			jwrite_number(w, NULL, metric->count);
		else
			TRY(values_put_bound(
				w, NULL, TRANSFORM_IDENTITY,
				column.field ? column.field->type :
					       (struct type){ TYPE_UNKNOWN },
				metric->bound, err));
	}
	jwrite_close(w, '}');
	return 0;
}

static int put_partition(struct page *page, const struct partition *partition,
			 struct error *err)
{
	const struct spec *spec =
		table_context_spec(page->context, partition->spec_id)->spec;

	jwrite_number(&page->w, "spec_id", spec->id);
	jwrite_open(&page->w, "partition", '{');
	for (size_t i = 0; i < spec->field_count; i++)
		if (spec->fields[i].transform != TRANSFORM_VOID)
			TRY(values_put(&page->w, spec->fields[i].name,
				       spec->fields[i].transform,
				       &partition->values[i], err));
	jwrite_close(&page->w, '}');
	return 0;
}

static void put_target(struct jwrite *w, const struct delete_target *target)
{
	static const struct delete_target none = { .offset = UNKNOWN,
						   .size_bytes = UNKNOWN };

	target = target ? target : &none;
	jwrite_open(w, "equality_ids", '[');
	for (size_t i = 0; i < target->equality_count; i++)
		jwrite_number(w, NULL, target->equality_ids[i]);
	jwrite_close(w, ']');
	jwrite_text(w, "referenced_data_file",
		    target->data_file.len ? target->data_file : span_of(NULL));
	json_put_count(w, "content_offset", target->offset);
	json_put_count(w, "content_size_in_bytes", target->size_bytes);
}

static int put_members(void *context, const struct manifest_entry *entry,
		       const struct entry_extras *extras, struct error *err)
{
	static const char *const statuses[STATUS_KINDS] = { "existing", "added",
							    "deleted" };
	struct page *page = context;
	struct jwrite *w = &page->w;

	jwrite_text(w, "status", span_of(statuses[entry->status]));
	json_put_id(
		w, "snapshot_id",
		table_context_snapshot_id(page->context, entry->snapshot_id));
	json_put_count(w, "sequence_number", entry->sequence_number);
	json_put_count(w, "file_sequence_number", extras->file_sequence_number);
	jwrite_text(w, "content", span_of(manifest_entry_content_name(entry)));
	jwrite_text(w, "file_path", manifest_entry_path(entry));
	jwrite_text(w, "file_format", span_of(entry->format));
	TRY(put_partition(page, entry->partition, err));
	json_put_count(w, "record_count", entry->record_count);
	json_put_count(w, "file_size_in_bytes", entry->size_bytes);
	for (enum metric_kind kind = 0; kind < METRIC_KINDS; kind++)
		TRY(put_metrics(page, extras, kind, err));
	jwrite_open(w, "split_offsets", '[');
	for (size_t i = 0; i < extras->split_offsets.count; i++)
		jwrite_number(w, NULL, extras->split_offsets.items[i]);
	jwrite_close(w, ']');
	json_put_count(w, "sort_order_id", extras->sort_order_id);
	json_put_count(w, "first_row_id", entry->first_row_id);
	put_target(w, entry->target);
	return 0;
}

static int put_line(void *context, const struct manifest_entry *entry,
		    const struct entry_extras *extras, struct error *err)
{
	struct page *page = context;

	jwrite_open(&page->w, NULL, '{');
	TRY(put_members(page, entry, extras, err));
	jwrite_close(&page->w, '}');
	return 0;
}

static int render_entries(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	SCOPED(memo_release) const struct manifest_names *names = NULL;
	struct page page = { { out, .compact = true }, subject->context };
	const struct manifest_file *file;

	TRY(snapshot_schema(subject->snapshot, subject->context, &page.schema,
			    err));
	TRY(manifest_names_find(subject->context, subject->snapshot,
				subject->manifest, &names, &file, err));
	return manifest_visit(subject->context, file,
			      &(struct manifest_visitor){ .visit = put_line,
							  .context = &page },
			      err);
}

static void put_commit(struct jwrite *w, const struct metadata *metadata,
		       int128_t id)
{
	const struct snapshot *commit = metadata_snapshot(metadata, id);

	jwrite_open(w, "added_by", '{');
	json_put_id(w, "snapshot_id", id);
	if (commit)
		jwrite_instant(w, "committed_at", commit->timestamp_ms);
	else
		jwrite_literal(w, "committed_at", "null");
	jwrite_copy(w, "operation",
		    commit ? snapshot_summary(commit).operation : SPAN(""));
	jwrite_close(w, '}');
}

static int put_groups(struct jwrite *w, const struct delete_index *index,
		      const struct delete_group *groups, size_t count,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	for (size_t i = 0; i < count; i++) {
		for (size_t k = groups[i].first; k < groups[i].count; k++) {
			size_t at;

			TRY(file_names_find_location(
				&index->files->names,
				manifest_entry_path(groups[i].items[k].entry),
				&at, err));
			path.len = 0;
			buffer_puts(&path, "deletes/");
			file_names_put(&index->files->names, at, &path);
			jwrite_text(w, NULL, buffer_span(&path));
		}
	}
	return buffer_check(&path, err);
}

static int put_deletes(struct jwrite *w, const struct subject *subject,
		       const struct manifest_entry *entry, struct error *err)
{
	SCOPED(memo_release) const struct delete_index *index = NULL;
	SCOPED(delete_match_release) struct delete_match match = { 0 };

	if (entry->content == CONTENT_DATA)
		TRY(delete_index_get(subject->context, subject->snapshot,
				     &index, err));
	if (index)
		TRY(delete_index_match(index, entry, &match, err));
	jwrite_open(w, "delete_files", '[');
	TRY(put_groups(w, index, match.positions.items, match.positions.count,
		       err));
	TRY(put_groups(w, index, match.equalities.items, match.equalities.count,
		       err));
	jwrite_close(w, ']');
	return 0;
}

static int render_info(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	struct fileset_query query = subject_files(subject, FILES_ALL);
	struct page page = { { out }, subject->context };
	const struct manifest_entry *entry;
	const struct manifest_file *file;
	size_t index;

	TRY(snapshot_schema(subject->snapshot, subject->context, &page.schema,
			    err));
	TRY(fileset_get(&query, &set, err));
	TRY(file_names_find_location(&set->names, span_of(subject->file),
				     &index, err));
	entry = set->entries.items[index];
	file = fileset_manifest_of(set, entry);

	jwrite_open(&page.w, NULL, '{');
	TRY(entry_extras_visit(subject->context, file, entry,
			       &(struct manifest_visitor){ .visit = put_members,
							   .context = &page },
			       err));
	jwrite_text(&page.w, "manifest", file->path);
	put_commit(&page.w, subject->metadata,
		   table_context_snapshot_id(subject->context,
					     entry->snapshot_id));
	TRY(put_deletes(&page.w, subject, entry, err));
	jwrite_close(&page.w, '}');
	return 0;
}

const struct report entries_jsonl = { DEPENDS_ON_CONTEXT, render_entries,
				      .is_cheap = cost_few_files };
const struct report file_info_json = { DEPENDS_ON_VERSION, render_info,
				       .is_cheap = cost_local };
