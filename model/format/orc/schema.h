/* ORC's types, described in Iceberg's terms. */
#pragma once

#include "model/base/arena.h"
#include "model/base/error.h"
#include "model/types/field.h"

enum orc_kind {
	ORC_BOOLEAN,
	ORC_BYTE,
	ORC_SHORT,
	ORC_INT,
	ORC_LONG,
	ORC_FLOAT,
	ORC_DOUBLE,
	ORC_STRING,
	ORC_BINARY,
	ORC_TIMESTAMP,
	ORC_LIST,
	ORC_MAP,
	ORC_STRUCT,
	ORC_UNION,
	ORC_DECIMAL,
	ORC_DATE,
	ORC_VARCHAR,
	ORC_CHAR,
	ORC_TIMESTAMP_INSTANT,
	ORC_GEOMETRY,
	ORC_GEOGRAPHY,
	ORC_UNKNOWN_KIND,
};

/* What the `origin` of each field points to. */
struct orc_origin {
	size_t column; /* the root is 0, and the rest follow in pre-order */
	enum orc_kind kind;
};

/* Builds the tree in `arena` from `count` Type messages. */
MUST_CHECK int orc_schema_parse(struct field *root, const struct span *types,
				size_t count, struct arena *arena,
				struct error *err);
