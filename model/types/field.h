/*
 * A named, typed column, in Iceberg's terms. Tables describe what they want
 * with these, and data files describe what they hold.
 */
#pragma once

#include "model/base/arena.h"
#include "model/base/error.h"

enum type_kind {
	TYPE_UNKNOWN, /* always null */
	TYPE_BOOLEAN,
	TYPE_INT,
	TYPE_LONG,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_DECIMAL,
	TYPE_DATE,
	TYPE_TIME,
	TYPE_TIMESTAMP,
	TYPE_TIMESTAMPTZ,
	TYPE_STRING,
	TYPE_UUID,
	TYPE_FIXED,
	TYPE_BINARY,
	TYPE_GEOMETRY,	  /* geography too: both hold WKB */
	TYPE_UNSUPPORTED, /* an error only when its values are wanted */
	TYPE_STRUCT,
	TYPE_LIST,    /* one child */
	TYPE_MAP,     /* two children: key and value */
	TYPE_VARIANT, /* in a file, a struct of metadata, value, typed_value */
};

#define DECIMAL_MAX_DIGITS 38

struct type {
	enum type_kind kind;
	/*
	 * Digits after the point, of a decimal or of a second: 6 or 9 in a
	 * table, and 3 too in a file. In a file, 0 on a time or a timestamp
	 * says that its reader delivers whatever unit is wanted.
	 */
	unsigned scale;
	unsigned precision; /* of a decimal; at most DECIMAL_MAX_DIGITS */
	uint32_t length;    /* of fixed */
};

#define FIELD_NO_ID (-1)

struct field {
	int32_t id;
	const char *name; /* "element", "key" and "value" in lists and maps */
	struct type type;
	bool required;
	struct field *children;
	size_t child_count;
	/* Of a table's primitive, or a file's unsupported type. Else NULL. */
	const char *type_name;

	/* Tables only. Either may be NULL or empty. */
	const char *doc;
	struct span initial_default; /* JSON */

	/* Files only: whatever the reader needs to find the column. */
	const void *origin;
};

static inline bool type_is_nested(struct type type)
{
	return type.kind >= TYPE_STRUCT;
}

static inline bool type_is_timestamp(struct type type)
{
	return type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMPTZ;
}

/* The kind's name, without parameters. */
const char *type_kind_name(enum type_kind kind);

/* The type as it is recorded, or else the name of its kind. */
static inline const char *field_type_name(const struct field *field)
{
	return field->type_name ? field->type_name :
				  type_kind_name(field->type.kind);
}

/* Marks a file's column as unreadable, and names its type for the refusal. */
PRINTF(4, 5)
MUST_CHECK int field_set_unsupported(struct field *field, struct arena *arena,
				     struct error *err, const char *format,
				     ...);

/* Reads the name of a primitive or of variant. False if it is unknown. */
bool type_parse(struct span name, struct type *out);

/* Makes the field and all below it optional. Children are copied first. */
MUST_CHECK int field_make_optional(struct field *field, struct arena *arena,
				   struct error *err);

/* The first child so named, or NULL. */
const struct field *field_child(const struct field *parent, const char *name);

/* The field with that id at any depth below `parent`, or NULL. */
const struct field *field_find(const struct field *parent, int32_t id);
