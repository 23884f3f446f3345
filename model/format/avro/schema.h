/*
 * An Avro schema with the field ids and logical types that libavro-c drops.
 * Immutable once parsed.
 */
#pragma once

#include "model/base/arena.h"
#include "model/base/error.h"
#include "model/types/field.h"

enum datum_schema_kind {
	DATUM_NULL,
	DATUM_BOOLEAN,
	DATUM_INT,
	DATUM_LONG,
	DATUM_FLOAT,
	DATUM_DOUBLE,
	DATUM_BYTES,
	DATUM_STRING,
	DATUM_FIXED,
	DATUM_ENUM,
	DATUM_ARRAY, /* one member */
	DATUM_MAP,   /* two members, of which the first is a string */
	DATUM_UNION,
	DATUM_RECORD,
};

struct datum_schema_member {
	const char *name; /* of an enum: the symbol, with no shape */
	int32_t id;
	const struct datum_schema *schema;
};

struct datum_schema {
	enum datum_schema_kind kind;
	struct type type; /* what it means in Iceberg's terms */
	uint32_t fixed_bytes;
	struct datum_schema_member *members;
	size_t member_count;

	size_t varints;	  /* if not 0, a value is just this many varints */
	bool takes_bytes; /* every value takes at least one */
	size_t nodes;	  /* with named types written out in full */
	size_t fixed_total_bytes; /* of all those nodes */
	size_t depth;
};

/* Refuses a schema whose root is not a record, or that contains itself. */
MUST_CHECK int datum_schema_parse(const struct datum_schema **out,
				  struct span json, struct arena *arena,
				  struct error *err);

/* What an optional value holds: a union's one branch that is not null. */
const struct datum_schema *
datum_schema_unwrap(const struct datum_schema *schema);
