/* A snapshot's summary.txt. */
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/specs.h"
#include "model/manifest/list_cut.h"
#include "model/manifest/shortfall.h"

#define MOST_MANIFESTS_CHECKED 16
#define MOST_COLUMNS_NAMED 6

enum column_trap {
	TRAP_RENAMED,
	TRAP_RETYPED,
	TRAP_ADDED,
	TRAP_DEFAULT,
	TRAP_PARTITION
};

struct page {
	struct buffer *out;
	const struct table_context *context;
	const struct schema *schema;
	bool has_warned;
};

static bool lacks_totals(const struct snapshot_summary *s)
{
	return s->total_records == UNKNOWN || s->total_data_files == UNKNOWN ||
	       s->total_delete_files == UNKNOWN;
}

static int count_totals(const struct subject *subject,
			struct snapshot_summary *s, struct error *err)
{
	SCOPED(memo_release) const struct manifest_list *list = NULL;

	TRY(manifest_list_get(subject->context, subject->snapshot, &list, err));
	s->total_records = s->total_data_files = s->total_delete_files = 0;
	for (size_t i = 0; i < list->files.count; i++) {
		const struct manifest_file *file = &list->files.items[i];
		int64_t *files = file->holds_deletes ? &s->total_delete_files :
						       &s->total_data_files;

		*files = count_add(*files, manifest_file_live(file->files));
		if (!file->holds_deletes)
			s->total_records =
				count_add(s->total_records,
					  manifest_file_live(file->rows));
	}
	return 0;
}

static void put_counts(struct buffer *out, const char *label,
		       struct phrase (*say)(int64_t), int64_t added,
		       int64_t removed, int64_t total)
{
	buffer_printf(out, "  %-13s %13s %13s %13s\n", label,
		      added > 0 ? say(added).text : "-",
		      removed > 0 ? say(removed).text : "-",
		      total == UNKNOWN ? "?" : say(total).text);
}

static void put_head(const struct page *page, const struct snapshot *snapshot,
		     const struct snapshot_summary *summary)
{
	struct buffer *out = page->out;

	buffer_printf(out, "Snapshot %s\n\n", humanize_id(snapshot->id).text);
	buffer_printf(out, "  Committed     %s\n",
		      humanize_time(snapshot->timestamp_ms).text);
	buffer_puts(out, "  Operation     ");
	put_json_text(out, summary->operation.len ? summary->operation :
						    SPAN("not recorded"));
	if (summary->engine.len) {
		buffer_puts(out, ", by ");
		put_engine(out, summary);
	}
	buffer_printf(out, "\n  Parent        %s\n",
		      snapshot->parent_id == NO_SNAPSHOT ?
			      "none" :
			      humanize_id(snapshot->parent_id).text);
	buffer_printf(out, "  Sequence      %s\n",
		      humanize_count(snapshot_details(snapshot).sequence_number)
			      .text);
	buffer_printf(out, "  Schema        %d, with %s\n", page->schema->id,
		      humanize_counted((int64_t)page->schema->root.child_count,
				       "column")
			      .text);
}

static void warn(struct page *page, const char *text)
{
	if (!page->has_warned)
		buffer_puts(page->out, "\nWarning: the raw files in data/ are "
				       "not the whole story; rows.csv is.\n");
	page->has_warned = true;
	buffer_printf(page->out, "  - %s", text);
}

static bool is_identity_source(const struct table_context *context,
			       int32_t field_id)
{
	for (size_t i = 0; i < context->specs.count; i++) {
		const struct spec *spec = context->specs.items[i].spec;

		for (size_t k = 0; k < spec->field_count; k++)
			if (spec->fields[k].transform == TRANSFORM_IDENTITY &&
			    spec->fields[k].source_id == field_id)
				return true;
	}
	return false;
}

/* Whether files written under `older` show the column otherwise. */
static bool is_trapped(const struct page *page, enum column_trap trap,
		       const struct schema *older, const struct field *field)
{
	const struct schema_column *then = schema_find(older, field->id);

	switch (trap) {
	case TRAP_RENAMED:
		return then && strcmp(then->field->name, field->name) != 0;
	case TRAP_RETYPED:
		return then && strcmp(field_type_name(then->field),
				      field_type_name(field)) != 0;
	case TRAP_DEFAULT:
		return field->initial_default.len > 0;
	case TRAP_PARTITION:
		return is_identity_source(page->context, field->id);
	default:
		return !then && !field->initial_default.len;
	}
}

static void warn_of_columns(struct page *page, enum column_trap trap,
			    const char *text)
{
	const struct table_context *context = page->context;
	size_t named = 0;

	for (size_t i = 0;
	     i < page->schema->columns.count && named <= MOST_COLUMNS_NAMED;
	     i++) {
		const struct schema_column *column =
			&page->schema->columns.items[i];
		bool trapped = false;

		for (size_t k = 0;
		     !trapped && k < context->schemas.count &&
		     context->schemas.items[k]->id <= page->schema->id;
		     k++)
			trapped = is_trapped(page, trap,
					     context->schemas.items[k],
					     column->field);
		if (!trapped)
			continue;
		if (!named++)
			warn(page, text);
		buffer_puts(page->out, named > 1 ? ", " : "");
		escape_line(page->out,
			    span_of(named > MOST_COLUMNS_NAMED ? "..." :
								 column->path));
	}
	buffer_puts(page->out, named ? "\n" : "");
}

static void put_warnings(struct page *page,
			 const struct snapshot_summary *summary)
{
	if (summary->total_delete_files > 0)
		warn(page, "They still hold the rows that the delete files "
			   "remove, and are counted so above.\n    count.txt "
			   "has the number that are left.\n");
	warn_of_columns(
		page, TRAP_RENAMED,
		"Older ones have the former names of renamed columns: ");
	warn_of_columns(page, TRAP_RETYPED,
			"Older ones have narrower types for: ");
	warn_of_columns(page, TRAP_ADDED,
			"Older ones lack the added columns: ");
	warn_of_columns(page, TRAP_DEFAULT,
			"Older ones lack columns that take a default: ");
	/* Whatever imports files gives the table a name mapping for them. */
	if (page->context->mapping || page->context->mapping_problem)
		warn_of_columns(
			page, TRAP_PARTITION,
			"Imported ones may lack the partition columns: ");
	if (locator_redirects(&page->context->locator))
		buffer_puts(page->out,
			    "\nThere is no pinned.metadata.json: the table has "
			    "been moved or remapped,\nand an engine would read "
			    "the old location.\n");
}

/*
 * Gives 1 if there is one. Where the list agrees with the totals, manifests are
 * opened only if they are few and near.
 */
static int find_shortfall(const struct subject *subject, struct shortfall *out,
			  struct error *err)
{
	SCOPED(memo_release) const struct manifest_list *list = NULL;
	SCOPED(manifest_group_release) struct manifest_group group = { 0 };
	struct file_tally tally;

	TRY(manifest_list_get(subject->context, subject->snapshot, &list, err));
	if (!list_cut_is_possible(list, subject->snapshot)) {
		if (list->files.count > MOST_MANIFESTS_CHECKED) {
			/* Or reading every summary would fill the cache. */
			memo_pass_by(list);
			return 0;
		}
		if (!cost_few_files(subject))
			return 0;
	}
	for (size_t i = 0; i < list->files.count; i++)
		TRY(vector_add(&group.files, err, &list->files.items[i]));
	TRY(manifest_group_load(&group, subject->context, err));
	tally = file_tally_of(&group);
	shortfall_log(subject->snapshot, list, &tally);
	return shortfall_find(out, subject->snapshot, list, &tally);
}

static int put_shortfall(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	struct shortfall shortfall;
	int rc = find_shortfall(subject, &shortfall, err);

	/* The rest of the page is most wanted when the files are damaged. */
	if (rc == -ENODATA || rc == -EBADMSG || rc == -ENOTSUP ||
	    rc == -EFBIG) {
		buffer_puts(out,
			    "\nWarning: the totals could not be checked: ");
		escape_line(out, span_of(err->message));
		buffer_putc(out, '\n');
		return 0;
	}
	if (rc > 0)
		buffer_printf(out,
			      "\nWarning: %s.\nWriters' counts do slip, but if "
			      "a file was cut short, rows are missing.\n",
			      shortfall.text);
	return MIN(rc, 0);
}

static void put_recorded(struct buffer *out, const struct snapshot *snapshot)
{
	static const char *const shown[] = {
		"operation", "engine-",	 "added-",
		"deleted-",  "removed-", "total-"
	};
	struct span rest = jscan_members(snapshot_details(snapshot).summary);
	const char *heading = "\nThe writer also noted:\n";
	struct jscan_member member;

	while (jscan_next_member(&rest, &member)) {
		size_t i = 0;

		while (i < COUNT_OF(shown) &&
		       !span_starts(member.key, span_of(shown[i])))
			i++;
		if (i < COUNT_OF(shown))
			continue;
		buffer_printf(out, "%s  ", heading);
		put_json_text(out, (struct span){ member.key.data - 1,
						  member.key.len + 2 });
		buffer_puts(out, ": ");
		put_json_text(out, member.value);
		buffer_putc(out, '\n');
		heading = "";
	}
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	struct snapshot_summary s = snapshot_summary(subject->snapshot);
	struct page page = { out, subject->context };

	TRY(snapshot_schema(subject->snapshot, subject->context, &page.schema,
			    err));
	if (subject->context->format_version == 1 &&
	    s.total_delete_files == UNKNOWN)
		s.total_delete_files = 0;
	if (lacks_totals(&s))
		TRY(count_totals(subject, &s, err));
	put_head(&page, subject->snapshot, &s);
	buffer_printf(out, "\n  %-13s %13s %13s %13s\n", "", "added", "removed",
		      "total");
	put_counts(out, "Rows", humanize_count, s.added_records,
		   s.deleted_records, s.total_records);
	put_counts(out, "Data files", humanize_count, s.added_data_files,
		   s.deleted_data_files, s.total_data_files);
	if (s.total_delete_files > 0 || s.removed_delete_files > 0)
		put_counts(out, "Delete files", humanize_count,
			   s.added_delete_files, s.removed_delete_files,
			   s.total_delete_files);
	put_counts(out, "Size", humanize_bytes, s.added_files_size,
		   s.removed_files_size, s.total_files_size);
	TRY(put_shortfall(subject, out, err));
	put_warnings(&page, &s);
	put_recorded(out, subject->snapshot);
	return 0;
}

const struct report snapshot_summary_txt = { DEPENDS_ON_CONTEXT, render,
					     .is_cheap = cost_local };
