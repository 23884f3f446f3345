/*
 * Decoding Avro values straight from their bytes, for the few fields of a
 * manifest that listings need. A value of the wrong kind fails the cursor.
 */
#pragma once

#include "model/base/cursor.h"
#include "model/format/avro/schema.h"
#include "model/types/value.h"

/* Takes a union's branch, if `schema` is one. NULL if the value is null. */
static inline const struct datum_schema *
datum_enter(struct cursor *in, const struct datum_schema *schema)
{
	while (schema->kind == DATUM_UNION) {
		uint64_t branch = (uint64_t)cursor_zigzag(in);

		if (in->failed || branch >= schema->member_count) {
			cursor_fail(in);
			return NULL;
		}
		schema = schema->members[branch].schema;
	}
	return schema->kind == DATUM_NULL ? NULL : schema;
}

/*
 * As datum_enter(), for a value that must be of one kind. An array's items must
 * take bytes, so that no count can keep a loop over them going for long.
 */
const struct datum_schema *datum_expect(struct cursor *in,
					const struct datum_schema *schema,
					enum datum_schema_kind kind);

/* The count, unchecked, of an array's or map's next block. 0 at its end. */
uint64_t datum_block(struct cursor *in);

/* Whether an array or map has another item. `*left` starts as 0. */
bool datum_next_item(struct cursor *in, uint64_t *left);

/* Steps over a value, checking every length and count in it. */
void datum_skip(struct cursor *in, const struct datum_schema *schema);

/* Each leaves *out alone, and gives false, if the value is null. */
static inline bool datum_long(struct cursor *in,
			      const struct datum_schema *schema, int64_t *out)
{
	schema = datum_enter(in, schema);
	if (!schema)
		return false;
	if (schema->kind == DATUM_INT || schema->kind == DATUM_LONG) {
		*out = cursor_zigzag(in);
	} else if (schema->kind == DATUM_BOOLEAN) {
		*out = cursor_byte(in) != 0;
	} else {
		cursor_fail(in);
		return false;
	}
	return !in->failed;
}

bool datum_bytes(struct cursor *in, const struct datum_schema *schema,
		 struct span *out);

/* A primitive, as `type` holds it. Bytes are lent by the input. */
struct value datum_value(struct cursor *in, const struct datum_schema *schema,
			 struct type type);
