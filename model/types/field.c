#include "model/types/field.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

static const struct {
	const char *name;
	struct type type;
} plain_types[] = {
	{ "unknown", { TYPE_UNKNOWN } },
	{ "boolean", { TYPE_BOOLEAN } },
	{ "int", { TYPE_INT } },
	{ "long", { TYPE_LONG } },
	{ "float", { TYPE_FLOAT } },
	{ "double", { TYPE_DOUBLE } },
	{ "date", { TYPE_DATE } },
	{ "time", { TYPE_TIME, 6 } },
	{ "timestamp", { TYPE_TIMESTAMP, 6 } },
	{ "timestamptz", { TYPE_TIMESTAMPTZ, 6 } },
	{ "timestamp_ns", { TYPE_TIMESTAMP, 9 } },
	{ "timestamptz_ns", { TYPE_TIMESTAMPTZ, 9 } },
	{ "string", { TYPE_STRING } },
	{ "uuid", { TYPE_UUID } },
	{ "binary", { TYPE_BINARY } },
	{ "geometry", { TYPE_GEOMETRY } },
	{ "geography", { TYPE_GEOMETRY } },
	{ "variant", { TYPE_VARIANT } },
};

const char *type_kind_name(enum type_kind kind)
{
	static const char *const others[TYPE_VARIANT + 1] = {
		[TYPE_DECIMAL] = "decimal",
		[TYPE_FIXED] = "fixed",
		[TYPE_UNSUPPORTED] = "an unsupported type",
		[TYPE_STRUCT] = "struct",
		[TYPE_LIST] = "list",
		[TYPE_MAP] = "map",
	};

	for (size_t i = 0; i < COUNT_OF(plain_types); i++)
		if (plain_types[i].type.kind == kind)
			return plain_types[i].name;
	return others[kind];
}

int field_set_unsupported(struct field *field, struct arena *arena,
			  struct error *err, const char *format, ...)
{
	char name[128] = "the unsupported type ";
	size_t len = strlen(name);
	va_list args;

	va_start(args, format);
	vsnprintf(name + len, sizeof(name) - len, format, args);
	va_end(args);
	field->type = (struct type){ TYPE_UNSUPPORTED };
	field->type_name = arena_copy(arena, span_of(name));
	return field->type_name ? 0 : error_memory(err);
}

/* Takes `opening` and `closing` off `name`, if it has both. */
static bool strip(struct span *name, const char *opening, const char *closing)
{
	size_t len = strlen(opening);

	if (name->len <= len || strncasecmp(name->data, opening, len) != 0 ||
	    !span_ends(*name, span_of(closing)))
		return false;
	*name = (struct span){ name->data + len, name->len - len - 1 };
	return true;
}

static bool take_number(struct span text, int64_t highest, unsigned *out)
{
	int64_t number;

	if (!span_to_int64(span_trim(text), &number) || number < 0 ||
	    number > highest)
		return false;
	*out = (unsigned)number;
	return true;
}

bool type_parse(struct span name, struct type *out)
{
	for (size_t i = 0; i < COUNT_OF(plain_types); i++) {
		*out = plain_types[i].type;
		if (name.len == strlen(plain_types[i].name) &&
		    !strncasecmp(name.data, plain_types[i].name, name.len))
			return true;
	}
	if (strip(&name, "decimal(", ")")) {
		struct span precision = span_split(&name, ',');

		*out = (struct type){ TYPE_DECIMAL };
		return take_number(precision, DECIMAL_MAX_DIGITS,
				   &out->precision) &&
		       take_number(name, DECIMAL_MAX_DIGITS, &out->scale);
	}
	if (strip(&name, "fixed[", "]")) {
		*out = (struct type){ TYPE_FIXED };
		return take_number(name, INT32_MAX, &out->length);
	}
	*out = (struct type){ TYPE_GEOMETRY };
	return strip(&name, "geometry(", ")") ||
	       strip(&name, "geography(", ")");
}

int field_make_optional(struct field *field, struct arena *arena,
			struct error *err)
{
	struct field *children =
		arena_array(arena, field->child_count, sizeof(*children));

	if (!children)
		return error_memory(err);
	for (size_t i = 0; i < field->child_count; i++) {
		children[i] = field->children[i];
		TRY(field_make_optional(&children[i], arena, err));
	}
	if (field->type.kind == TYPE_MAP)
		children[0].required = true; /* a key is never null */
	field->required = false;
	field->children = children;
	return 0;
}

const struct field *field_child(const struct field *parent, const char *name)
{
	for (size_t i = 0; i < parent->child_count; i++)
		if (!strcmp(parent->children[i].name, name))
			return &parent->children[i];
	return NULL;
}

const struct field *field_find(const struct field *parent, int32_t id)
{
	for (size_t i = 0; i < parent->child_count; i++) {
		const struct field *child = &parent->children[i];
		const struct field *found =
			child->id == id ? child : field_find(child, id);

		if (found)
			return found;
	}
	return NULL;
}
