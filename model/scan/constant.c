#include "model/scan/constant.h"

#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/types/value_text.h"

struct writer {
	struct buffer out;
	struct arena *arena;
	struct error *err;
};

static int put_value(struct writer *w, const struct field *field,
		     struct span json);

static bool is_null(struct span json)
{
	return !json.len || span_is(json, "null");
}

struct span constant_member(struct span json, const struct field *child)
{
	struct span rest = jscan_members(json);
	struct jscan_member member;
	int64_t id;

	while (jscan_next_member(&rest, &member))
		if (span_to_int64(member.key, &id) && id == child->id)
			return member.value;
	return child->initial_default;
}

static int malformed(const struct field *field, struct error *err)
{
	return error_damaged(err, "not a valid %s",
			     type_kind_name(field->type.kind));
}

static int put_struct(struct writer *w, const struct field *field,
		      struct span json)
{
	buffer_putc(&w->out, '{');
	for (size_t i = 0; i < field->child_count; i++) {
		buffer_puts(&w->out, i ? "," : "");
		escape_json(&w->out, span_of(field->children[i].name));
		buffer_putc(&w->out, ':');
		TRY(put_value(w, &field->children[i],
			      constant_member(json, &field->children[i])));
	}
	buffer_putc(&w->out, '}');
	return 0;
}

static int put_items(struct writer *w, const struct field *field,
		     struct span json)
{
	bool is_map = field->type.kind == TYPE_MAP;
	struct span firsts =
		jscan_elements(is_map ? jscan_get(json, "keys") : json);
	struct span values = jscan_elements(jscan_get(json, "values")), item;

	if (!firsts.len)
		return malformed(field, w->err);
	buffer_putc(&w->out, '[');
	for (size_t i = 0; jscan_next_element(&firsts, &item); i++) {
		buffer_puts(&w->out, i ? "," : "");
		buffer_puts(&w->out, is_map ? "{\"key\":" : "");
		TRY(put_value(w, &field->children[0], item));
		if (!is_map)
			continue;
		if (!jscan_next_element(&values, &item))
			return malformed(field, w->err);
		buffer_puts(&w->out, ",\"value\":");
		TRY(put_value(w, &field->children[1], item));
		buffer_putc(&w->out, '}');
	}
	buffer_putc(&w->out, ']');
	return 0;
}

static int put_value(struct writer *w, const struct field *field,
		     struct span json)
{
	struct value value;

	if (!is_null(json) &&
	    (field->type.kind == TYPE_LIST || field->type.kind == TYPE_MAP))
		return put_items(w, field, json);
	TRY(constant_parse(field, json, w->arena, &value, w->err));
	if (!value.is_null && field->type.kind == TYPE_STRUCT)
		return put_struct(w, field, json);
	return value_text_json(&w->out, field->type, value, w->err);
}

int constant_parse(const struct field *field, struct span json,
		   struct arena *arena, struct value *out, struct error *err)
{
	struct writer w = { .arena = arena, .err = err };
	int rc;

	*out = (struct value){ .is_null = is_null(json) };
	if (out->is_null)
		return 0;
	if (field->type.kind == TYPE_STRUCT)
		return jscan_members(json).len ? 0 : malformed(field, err);
	if (field->type.kind == TYPE_LIST || field->type.kind == TYPE_MAP) {
		rc = put_items(&w, field, json);
		out->bytes =
			(struct span){ arena_copy(arena, buffer_span(&w.out)),
				       w.out.len };
		w.out.failed |= !out->bytes.data;
	} else {
		jscan_put_text(&w.out, json);
		rc = value_parse(field->type, buffer_span(&w.out), arena, out,
				 err);
	}
	if (w.out.failed)
		rc = error_memory(err);
	buffer_release(&w.out);
	return rc;
}
