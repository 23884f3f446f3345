/* A diff's summary.txt and schema.diff. Neither reads a row. */
#include "fs/report/cost.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"
#include "model/scan/diff.h"

/* Arrays are by whether the files are delete files. */
struct amount {
	int64_t files[2], records[2], bytes;
};

static int add_up(struct fileset_query query, struct amount *out,
		  struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;

	*out = (struct amount){ 0 };
	TRY(fileset_get(&query, &set, err));
	for (size_t i = 0; i < set->entries.count; i++) {
		const struct manifest_entry *entry = set->entries.items[i];
		bool deletes = entry->content != CONTENT_DATA;

		out->files[deletes]++;
		out->records[deletes] =
			count_add(out->records[deletes], entry->record_count);
		out->bytes = count_add(out->bytes,
				       manifest_entry_is_vector(entry) ?
					       entry->target->size_bytes :
					       entry->size_bytes);
	}
	return 0;
}

static int64_t minus(int64_t a, int64_t b)
{
	return a < 0 || b < 0 ? UNKNOWN : a - b;
}

/* From the recorded totals where they serve, which spares every manifest. */
static int count_carried(const struct subject *subject,
			 const struct amount *added, struct amount *out,
			 struct error *err)
{
	struct snapshot_summary s = snapshot_summary(subject->snapshot);

	if (s.total_delete_files == 0 &&
	    s.total_data_files >= added->files[0] &&
	    s.total_records >= added->records[0] &&
	    s.total_files_size >= added->bytes && !cost_few_files(subject))
		*out = (struct amount){ { s.total_data_files },
					{ s.total_records },
					s.total_files_size };
	else
		TRY(add_up(subject_files(subject, FILES_ALL), out, err));
	for (size_t i = 0; i < 2; i++) {
		out->files[i] -= added->files[i];
		out->records[i] = minus(out->records[i], added->records[i]);
	}
	out->bytes = minus(out->bytes, added->bytes);
	return 0;
}

static void put_end(struct buffer *out, const char *label,
		    const struct snapshot *snapshot)
{
	buffer_printf(out, "  %-5s ", label);
	if (!snapshot) {
		buffer_puts(out, "nothing\n");
		return;
	}
	buffer_printf(out, "%s  %s  ",
		      humanize_time(snapshot->timestamp_ms).text,
		      humanize_id(snapshot->id).text);
	put_json_text(out, snapshot_summary(snapshot).operation);
	buffer_putc(out, '\n');
}

static void put_amount(struct buffer *out, const char *label,
		       const struct amount *amount)
{
	buffer_printf(out, "  %-13s %11s %15s %13s %12s\n", label,
		      humanize_count(amount->files[0]).text,
		      humanize_count(amount->records[0]).text,
		      humanize_count(amount->files[1]).text,
		      humanize_bytes(amount->bytes).text);
}

static int put_distance(struct buffer *out, const struct subject *subject,
			struct error *err)
{
	struct fork fork;

	TRY(metadata_fork(subject->metadata, subject->base, subject->snapshot,
			  &fork, err));
	buffer_printf(
		out, "\nFrom is %s ahead, and To is %s ahead.\n",
		humanize_counted((int64_t)fork.first_ahead, "commit").text,
		humanize_counted((int64_t)fork.second_ahead, "commit").text);
	if (fork.first_ahead && fork.second_ahead && fork.point)
		buffer_printf(out,
			      "They forked at %s, so what From has done since "
			      "shows undone here.\ndiff/A...B, with three "
			      "dots, has only what B has done.\n",
			      humanize_id(fork.point->id).text);
	else if (fork.first_ahead && fork.second_ahead)
		buffer_puts(out, "They have no retained ancestor in common.\n");
	return 0;
}

static int both_schemas(const struct subject *subject,
			const struct schema **from, const struct schema **to,
			struct error *err)
{
	*from = NULL;
	if (subject->base)
		TRY(snapshot_schema(subject->base, subject->context, from,
				    err));
	return snapshot_schema(subject->snapshot, subject->context, to, err);
}

static int render_summary(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	const struct diff_query diff = subject_diff(subject);
	struct amount added, removed, carried;
	const struct schema *from, *to;

	TRY(both_schemas(subject, &from, &to, err));
	TRY(add_up(diff_files(&diff, CHANGE_INSERT, FILES_ALL), &added, err));
	TRY(add_up(diff_files(&diff, CHANGE_DELETE, FILES_ALL), &removed, err));
	TRY(count_carried(subject, &added, &carried, err));
	buffer_puts(out, "Changes\n\n");
	put_end(out, "From", subject->base);
	put_end(out, "To", subject->snapshot);
	buffer_printf(out, "\n  %-13s %11s %15s %13s %12s\n", "", "data files",
		      "their rows", "delete files", "size");
	put_amount(out, "Added", &added);
	put_amount(out, "Removed", &removed);
	put_amount(out, "Carried over", &carried);
	buffer_puts(out, "\nFiles are carried over by reference, at no cost. "
			 "Rows that were only\nrewritten count on both sides "
			 "here; rows.csv has just those that changed.\n");
	if (from && from != to)
		buffer_printf(
			out,
			"The schema goes from %d to %d: see schema.diff.\n",
			from->id, to->id);
	return put_distance(out, subject, err);
}

static void put_column(struct buffer *out, char sign,
		       const struct schema_column *column, const char *note)
{
	const struct field *field = column->field;

	buffer_printf(out, "%c%d ", sign, field->id);
	escape_line(out, span_of(column->path));
	buffer_puts(out, ": ");
	escape_line(out, span_of(field_type_name(field)));
	buffer_printf(out, "%s%s%s\n", field->required ? " required" : "",
		      *note ? "  # " : "", note);
}

/* The id of the nearest earlier sibling that the other schema has too. */
static int32_t shared_predecessor(const struct schema_column *column,
				  const struct schema *other)
{
	for (const struct field *field = column->field;
	     field > column->parent->children; field--)
		if (schema_find(other, field[-1].id))
			return field[-1].id;
	return FIELD_NO_ID;
}

/* The first way in which a column differs, or NULL. */
static const char *difference(const struct schema *from,
			      const struct schema_column *old,
			      const struct schema *to,
			      const struct schema_column *new)
{
	const struct field *a = old->field, *b = new->field;

	if (strcmp(a->name, b->name) != 0)
		return "renamed";
	if (a->type.kind != b->type.kind || a->type.scale != b->type.scale ||
	    a->type.precision != b->type.precision)
		return "type changed";
	if (a->required != b->required)
		return b->required ? "now required" : "now optional";
	if (!span_equal(span_of(a->doc), span_of(b->doc)))
		return "doc changed";
	return shared_predecessor(old, to) != shared_predecessor(new, from) ?
		       "follows another column" :
		       NULL;
}

static int render_schema(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	const struct schema *from, *to;
	size_t head;

	TRY(both_schemas(subject, &from, &to, err));
	buffer_printf(out, "--- %s%s\n+++ schema %d\n",
		      from ? "schema " : "nothing",
		      from ? humanize_id(from->id).text : "", to->id);
	head = out->len;
	for (size_t i = 0; from && i < from->columns.count; i++)
		if (!schema_find(to, from->columns.items[i].field->id))
			put_column(out, '-', &from->columns.items[i],
				   "dropped");
	for (size_t i = 0; i < to->columns.count; i++) {
		const struct schema_column *new = &to->columns.items[i];
		const struct schema_column *old =
			from ? schema_find(from, new->field->id) : NULL;
		const char *note =
			old ? difference(from, old, to, new) : "added";

		if (old && note)
			put_column(out, '-', old, "");
		if (note)
			put_column(out, '+', new, note);
	}
	if (out->len == head) /* as diff(1) does */
		out->len = 0;
	return 0;
}

const struct report diff_summary_txt = { DEPENDS_ON_VERSION, render_summary,
					 .is_cheap = cost_few_files };
const struct report schema_diff = { DEPENDS_ON_CONTEXT, render_schema };
