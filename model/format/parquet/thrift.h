/*
 * Thrift's compact protocol, as far as Parquet's metadata uses it. A struct is
 * read one level at a time, into a table of its fields that borrows the input.
 * A field of an unexpected type counts as absent, as it does in Thrift itself.
 */
#pragma once

#include "model/base/cursor.h"

#define THRIFT_IDS 20 /* fields from this id on are passed over */

/* The types of fields, as the protocol numbers them. */
enum wire {
	WIRE_STOP,
	WIRE_TRUE,
	WIRE_FALSE,
	WIRE_BYTE,
	WIRE_I16,
	WIRE_I32,
	WIRE_I64,
	WIRE_DOUBLE,
	WIRE_STRING,
	WIRE_LIST,
	WIRE_SET,
	WIRE_MAP,
	WIRE_STRUCT,
	WIRE_UUID,
};

struct thrift {
	/* A bit by field id; bit 0 stands for all that were passed over. */
	uint32_t present;
	struct thrift_field {
		uint8_t type;
		struct span bytes;
	} fields[THRIFT_IDS];
};

/* Checks and reads one struct. On malformed input it fails the cursor. */
void thrift_read(struct cursor *in, struct thrift *out);

static inline bool thrift_has(const struct thrift *s, unsigned id)
{
	return s->present >> id & 1;
}

/* Which member a union holds; 0 for none, or for an id past the table. */
static inline unsigned thrift_choice(const struct thrift *s)
{
	return s->present ? (unsigned)__builtin_ctz(s->present) : 0;
}

/* An integer of any width, an enum or a boolean. */
int64_t thrift_number(const struct thrift *s, unsigned id, int64_t fallback);

bool thrift_has_string(const struct thrift *s, unsigned id);

/* Each of these gives an empty result for a field that is absent. */
struct span thrift_string(const struct thrift *s, unsigned id);
void thrift_child(const struct thrift *s, unsigned id, struct thrift *out);
/* Gives the length of a list of structs, and leaves `items` at the first. */
size_t thrift_list(const struct thrift *s, unsigned id, struct cursor *items);

/* Likewise for lists of other types. Numbers are taken by cursor_zigzag(). */
size_t thrift_numbers(const struct thrift *s, unsigned id,
		      struct cursor *items);
size_t thrift_booleans(const struct thrift *s, unsigned id,
		       struct cursor *items);
size_t thrift_strings(const struct thrift *s, unsigned id,
		      struct cursor *items);

static inline bool thrift_next_boolean(struct cursor *items)
{
	return cursor_byte(items) == 1;
}

static inline struct span thrift_next_string(struct cursor *items)
{
	return cursor_take(items, cursor_varint(items));
}
