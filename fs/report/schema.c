/* schema.txt and schema.json. */
#include "fs/report/reports.h"
#include "fs/report/specs.h"

#define WIDEST_COLUMN 40

struct page {
	struct buffer *out;
	struct span identifiers; /* as schema_identifier_ids() gives them */
	size_t name_width, type_width;
};

static int schema_of(const struct subject *subject, const struct schema **out,
		     struct error *err)
{
	*out = subject->context->current_schema;
	return subject->snapshot ? snapshot_schema(subject->snapshot,
						   subject->context, out, err) :
				   0;
}

static void measure(struct page *page, const struct field *parent,
		    size_t indent)
{
	for (size_t i = 0; i < parent->child_count; i++) {
		const struct field *field = &parent->children[i];

		page->name_width =
			MAX(page->name_width,
			    MIN(indent + text_width(span_of(field->name)),
				WIDEST_COLUMN));
		page->type_width =
			MAX(page->type_width,
			    MIN(strlen(field_type_name(field)), WIDEST_COLUMN));
		measure(page, field, indent + 2);
	}
}

static void begin_note(struct buffer *out, size_t notes_start, const char *text)
{
	buffer_puts(out, out->len > notes_start ? "; " : "");
	buffer_puts(out, text);
}

static void put_notes(const struct page *page, const struct field *field)
{
	struct span rest = page->identifiers, id;
	struct buffer *out = page->out;
	size_t start = out->len;

	if (field->required)
		begin_note(out, start, "required");
	while (jscan_next_element(&rest, &id))
		if (jscan_int64_or(id, UNKNOWN) == field->id)
			begin_note(out, start, "identifies the row");
	if (field->initial_default.len) {
		begin_note(out, start, "default ");
		put_json_text(out, field->initial_default);
	}
	if (field->doc) {
		begin_note(out, start, "");
		escape_line(out, span_of(field->doc));
	}
}

static void put_row(const struct page *page, const char *id, size_t indent,
		    const char *name, const char *type)
{
	struct buffer *out = page->out;
	size_t start;

	buffer_printf(out, "%4s  ", id);
	start = out->len;
	buffer_repeat(out, ' ', indent);
	escape_line(out, span_of(name));
	pad_from(out, start, page->name_width);
	buffer_puts(out, "  ");
	start = out->len;
	escape_line(out, span_of(type));
	pad_from(out, start, page->type_width);
	buffer_puts(out, "  ");
}

static void put_fields(const struct page *page, const struct field *parent,
		       size_t indent)
{
	for (size_t i = 0; i < parent->child_count; i++) {
		const struct field *field = &parent->children[i];

		put_row(page, humanize_id(field->id).text, indent, field->name,
			field_type_name(field));
		put_notes(page, field);
		while (span_ends(buffer_span(page->out), SPAN(" ")))
			page->out->len--;
		buffer_putc(page->out, '\n');
		put_fields(page, field, indent + 2);
	}
}

static int render_text(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	const struct partition_type *spec = table_context_spec(
		subject->context, subject->context->default_spec_id);
	struct page page = { out, .name_width = strlen("column"),
			     .type_width = strlen("type") };
	const struct schema *schema;

	TRY(schema_of(subject, &schema, err));
	page.identifiers = schema_identifier_ids(schema);
	measure(&page, &schema->root, 0);
	buffer_printf(
		out, "Schema %d: %s\n\n", schema->id,
		humanize_counted((int64_t)schema->root.child_count, "column")
			.text);
	put_row(&page, "id", 0, "column", "type");
	buffer_puts(out, "notes\n");
	put_fields(&page, &schema->root, 0);
	if (!subject->snapshot && spec && spec->spec->is_partitioned) {
		buffer_puts(out, "\nPartitioned by ");
		specs_put_words(out, subject->context, spec->spec);
		buffer_puts(out, ".\n");
	}
	return 0;
}

static int render_json(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	const struct schema *schema;

	TRY(schema_of(subject, &schema, err));
	jwrite_copy(&(struct jwrite){ out }, NULL, schema->json);
	return 0;
}

static int render_numbered(const struct subject *subject, struct buffer *out,
			   struct error *err)
{
	(void)err;
	jwrite_copy(&(struct jwrite){ out }, NULL,
		    table_context_schema(subject->context, subject->schema_id)
			    ->json);
	return 0;
}

const struct report schema_txt = { DEPENDS_ON_CONTEXT, render_text };
const struct report schema_json = { DEPENDS_ON_CONTEXT, render_json };
const struct report numbered_schema_json = { DEPENDS_ON_CONTEXT,
					     render_numbered };
