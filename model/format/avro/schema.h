/*
 * An Avro schema with the field ids and logical types that libavro-c drops.
 * Immutable once parsed.
 */
#pragma once

#include "model/base/arena.h"
#include "model/base/error.h"
#include "model/types/field.h"

enum shape_kind {
	SHAPE_NULL,
	SHAPE_BOOLEAN,
	SHAPE_INT,
	SHAPE_LONG,
	SHAPE_FLOAT,
	SHAPE_DOUBLE,
	SHAPE_BYTES,
	SHAPE_STRING,
	SHAPE_FIXED,
	SHAPE_ENUM,
	SHAPE_ARRAY, /* one member */
	SHAPE_MAP,   /* two members, of which the first is a string */
	SHAPE_UNION,
	SHAPE_RECORD,
};

struct shape_member {
	const char *name; /* of an enum: the symbol, with no shape */
	int32_t id;
	const struct shape *shape;
};

struct shape {
	enum shape_kind kind;
	struct type type; /* what it means in Iceberg's terms */
	uint32_t fixed_bytes;
	struct shape_member *members;
	size_t member_count;

	size_t varints;	  /* if not 0, a value is just this many varints */
	bool takes_bytes; /* every value takes at least one */
	size_t nodes;	  /* with named types written out in full */
	size_t fixed_total_bytes; /* of all those nodes */
	size_t depth;
};

/* Refuses a schema whose root is not a record, or that contains itself. */
MUST_CHECK int shape_parse(const struct shape **out, struct span json,
			   struct arena *arena, struct error *err);

/* What an optional value holds: a union's one branch that is not null. */
const struct shape *shape_unwrap(const struct shape *shape);
