/* One value of a primitive type, and the ways Iceberg serialises it. */
#pragma once

#include "model/base/arena.h"
#include "model/base/cursor.h"
#include "model/base/digits.h"
#include "model/types/field.h"

/* How values of a type are held. Promotion within a layout costs nothing. */
enum held_as {
	HELD_INTEGER, /* booleans, ints, times, decimals of up to 18 digits */
	HELD_WIDE,    /* longer decimals */
	HELD_REAL,    /* floats too */
	HELD_BYTES,
	HELD_NOTHING, /* unknown and nested types */
};

struct value {
	bool is_null;
	union {
		int128_t integer; /* HELD_INTEGER and HELD_WIDE */
		double real;
		struct span bytes; /* borrowed */
	};
};

#define VALUE_NULL ((struct value){ .is_null = true })

enum held_as type_held_as(struct type type);

/* A big-endian two's complement number. False if it needs over 128 bits. */
bool value_decimal_from_bytes(struct span bytes, int128_t *out);

/*
 * Converts a number, date, time or decimal, which must not be null. False if
 * it would overflow or lose anything but digits of a second.
 */
bool value_convert(struct type from, struct type to, int128_t *value);

/* A bound, whose length tells whether its type has been promoted since. */
bool value_from_binary(struct type type, struct span bytes, struct value *out);

/* From its spelling, without quotes. Any bytes are put in `arena`. */
MUST_CHECK int value_parse(struct type type, struct span text,
			   struct arena *arena, struct value *out,
			   struct error *err);

/* Orders two values that are not null. NaN is equal to everything. */
int value_compare(struct type type, struct value a, struct value b);

/* Appends bytes that are equal exactly when the values are; NaN equals NaN. */
void value_put_key(struct buffer *out, struct type type, struct value value);

/* Takes back a value from those bytes, and may borrow from them. */
struct value value_take_key(struct cursor *in, struct type type);

/* A real's bits, with all NaNs made one. */
static inline uint64_t value_real_bits(double real)
{
	uint64_t bits = 0x7ff8000000000000;

	if (!__builtin_isnan(real))
		memcpy(&bits, &real, sizeof(bits));
	return bits;
}
