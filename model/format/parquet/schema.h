/* Parquet's schema, and its translation into Iceberg's shape. */
#pragma once

#include "model/base/arena.h"
#include "model/base/error.h"
#include "model/format/parquet/thrift.h"
#include "model/types/field.h"

enum physical {
	PHYSICAL_BOOLEAN,
	PHYSICAL_INT32,
	PHYSICAL_INT64,
	PHYSICAL_INT96,
	PHYSICAL_FLOAT,
	PHYSICAL_DOUBLE,
	PHYSICAL_BYTES,
	PHYSICAL_FIXED,
	PHYSICAL_STRANGE,
};

/* How a leaf's values are stored, and what they mean. */
struct leaf_type {
	struct type type;
	enum physical physical;
	uint32_t width; /* in bytes; 0 for booleans and byte arrays */
	bool is_unsigned;
	const char *annotation; /* its name, or NULL */
};

/* The `origin` of every field of a file. */
struct origin {
	const char *name;
	const struct origin *parent; /* NULL at the root */

	/*
	 * An entry in the levels of any leaf below starts a slot of this field
	 * if it repeats at `repetition` or further out, and is defined up to
	 * `slot_definition`. The slot is null unless it reaches `definition`.
	 */
	uint8_t repetition;
	uint8_t slot_definition;
	uint8_t definition;

	/* The leaves at or below this field, counted as row groups do. */
	size_t first_leaf;
	size_t leaf_count;
	struct leaf_type stored; /* of a leaf */
};

struct file_schema {
	struct field root;
	const struct origin **leaves;
	size_t leaf_count;
};

/* From a list of `count` schema elements. All is allocated in `arena`. */
MUST_CHECK int file_schema_parse(struct file_schema *out,
				 struct cursor elements, size_t count,
				 struct arena *arena, struct error *err);

/* Gives `code`; if it is negative, prepends the column's path to the error. */
int origin_blame(const struct origin *origin, int code, struct error *err);
