#include "fs/report/specs.h"

static void put_bare_spec(struct jwrite *w, const struct spec *spec)
{
	jwrite_open(w, NULL, '{');
	jwrite_number(w, "spec-id", spec->id);
	jwrite_open(w, "fields", '[');
	for (size_t i = 0; i < spec->field_count; i++) {
		const struct spec_field *field = &spec->fields[i];

		jwrite_open(w, NULL, '{');
		jwrite_text(w, "name", span_of(field->name));
		jwrite_text(w, "transform", span_of(field->transform_name));
		jwrite_number(w, "source-id", field->source_id);
		jwrite_number(w, "field-id", field->id);
		jwrite_close(w, '}');
	}
	jwrite_close(w, ']');
	jwrite_close(w, '}');
}

void specs_put_json(struct jwrite *w, const struct table_context *context)
{
	for (size_t i = 0; i < context->specs.count; i++) {
		const struct spec *spec = context->specs.items[i].spec;

		if (jscan_members(spec->json).len)
			jwrite_copy(w, NULL, spec->json);
		else
			put_bare_spec(w, spec);
	}
}

void specs_put_words(struct buffer *out, const struct table_context *context,
		     const struct spec *spec)
{
	const char *separator = "";

	for (size_t i = 0; i < spec->field_count; i++) {
		const struct spec_field *field = &spec->fields[i];
		const struct schema_column *source =
			table_context_column(context, field->source_id);
		bool plain = field->transform == TRANSFORM_IDENTITY;

		if (field->transform == TRANSFORM_VOID)
			continue;
		buffer_puts(out, separator);
		escape_line(out, span_of(plain ? "" : field->transform_name));
		buffer_puts(out, plain ? "" : "(");
		escape_line(out, span_of(source ? source->path : field->name));
		buffer_puts(out, plain ? "" : ")");
		separator = ", ";
	}
}
