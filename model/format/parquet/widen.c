#include "model/format/parquet/widen.h"

#include <math.h>

#include "model/base/calendar.h"

#define JULIAN_DAY_OF_EPOCH 2440588
#define MICROS_PER_DAY (MILLIS_PER_DAY * 1000)

/* Defines a loop from unaligned `from` to `to`, which compilers vectorise. */
#define DEFINE_WIDEN(name, from, to)                               \
	static void name(const char *restrict plain, size_t count, \
			 to *restrict out)                         \
	{                                                          \
		for (size_t i = 0; i < count; i++) {               \
			from value;                                \
                                                                   \
			memcpy(&value, plain + i * sizeof(from),   \
			       sizeof(from));                      \
			out[i] = value;                            \
		}                                                  \
	}

DEFINE_WIDEN(widen_int32, int32_t, int64_t)
DEFINE_WIDEN(widen_uint32, uint32_t, int64_t)
DEFINE_WIDEN(widen_float, float, double)

/* Iceberg has no unsigned type, so these must fit a long. */
static int copy_unsigned(const char *plain, size_t count, int64_t *out,
			 struct error *err)
{
	memcpy(out, plain, count * sizeof(*out));
	for (size_t i = 0; i < count; i++)
		if (out[i] < 0)
			return error_damaged(
				err, "an unsigned integer does not fit a long");
	return 0;
}

static void widen_halves(const char *plain, size_t count, double *out)
{
	struct cursor in = cursor_over((struct span){ plain, 2 * count });

	for (size_t i = 0; i < count; i++) {
		unsigned bits = (unsigned)cursor_little(&in, 2);
		int exponent = bits >> 10 & 31, fraction = bits & 1023;
		double size;

		if (exponent == 31)
			size = fraction ? NAN : INFINITY;
		else if (exponent)
			size = ldexp(1024 + fraction, exponent - 25);
		else
			size = ldexp(fraction, -24);
		out[i] = bits >> 15 ? -size : size;
	}
}

/* Nanoseconds of the day, and a Julian day. */
static bool take_int96(struct cursor *in, bool in_nanos, int64_t *out)
{
	int64_t nanos = (int64_t)cursor_little(in, 8), micros;
	int128_t day = (int32_t)cursor_little(in, 4);

	if (in_nanos)
		return !__builtin_add_overflow((day - JULIAN_DAY_OF_EPOCH) *
						       MICROS_PER_DAY * 1000,
					       nanos, out);
	if (__builtin_add_overflow(day * MICROS_PER_DAY,
				   floor_divide(nanos, 1000), &micros))
		return false;
	/* Spark's sum wraps for its latest times, and wrapping undoes that. */
	*out = (int64_t)((uint64_t)micros -
			 (uint64_t)JULIAN_DAY_OF_EPOCH * MICROS_PER_DAY);
	return true;
}

static int widen_int96(const char *plain, size_t count, bool in_nanos,
		       int64_t *out, struct error *err)
{
	struct cursor in = cursor_over((struct span){ plain, 12 * count });

	for (size_t i = 0; i < count; i++)
		if (!take_int96(&in, in_nanos, &out[i]))
			return error_damaged(
				err, "an INT96 timestamp is out of range");
	return 0;
}

static inline int128_t big_endian(struct span bytes)
{
	uint64_t words[2];

	/* Loads past the end, into the slack, and shifts that out again. */
	memcpy(words, bytes.data, sizeof(words));
	return (int128_t)((uint128_t)__builtin_bswap64(words[0]) << 64 |
			  __builtin_bswap64(words[1])) >>
	       (128 - 8 * bytes.len);
}

static inline int put_decimal(struct span bytes, bool wide, void *out,
			      size_t slot, struct error *err)
{
	int128_t value = 0;
	bool fits = bytes.len > 0;

	if (fits && bytes.len <= sizeof(value))
		value = big_endian(bytes);
	else if (fits)
		fits = value_decimal_from_bytes(bytes, &value);
	if (!fits || (!wide && value != (int64_t)value))
		return error_damaged(err, "a decimal does not fit its type");
	if (wide)
		((int128_t *)out)[slot] = value;
	else
		((int64_t *)out)[slot] = (int64_t)value;
	return 0;
}

static int widen_arrays(struct column *column, const struct leaf_type *stored,
			const char *plain, size_t count, void *out,
			struct error *err)
{
	enum held_as held = type_held_as(stored->type);
	uint32_t width = stored->width, start = (uint32_t)column->bytes.len;

	if (held == HELD_REAL) {
		widen_halves(plain, count, out);
	} else if (held == HELD_BYTES) {
		TRY(column_reserve_bytes(column, count * width, err));
		buffer_append(&column->bytes, plain, count * width);
		for (size_t i = 0; i < count; i++, start += width)
			((struct slice *)out)[i] =
				(struct slice){ start, width };
	} else {
		for (size_t i = 0; i < count; i++)
			TRY(put_decimal(
				(struct span){ plain + i * width, width },
				held == HELD_WIDE, out, i, err));
	}
	return 0;
}

int widen_fixed(struct column *out, const struct leaf_type *stored,
		const char *plain, size_t count, struct error *err)
{
	void *room =
		buffer_extend(&out->values, count * column_width(stored->type));

	if (!room)
		return error_memory(err);
	if (stored->physical == PHYSICAL_FIXED)
		return widen_arrays(out, stored, plain, count, room, err);
	if (stored->physical == PHYSICAL_INT96)
		return widen_int96(plain, count, stored->type.scale == 9, room,
				   err);
	if (stored->physical == PHYSICAL_INT64 && stored->is_unsigned)
		return copy_unsigned(plain, count, room, err);
	if (stored->physical == PHYSICAL_FLOAT)
		widen_float(plain, count, room);
	else if (stored->physical == PHYSICAL_INT32)
		(stored->is_unsigned ? widen_uint32 : widen_int32)(plain, count,
								   room);
	else
		memcpy(room, plain, count * sizeof(uint64_t));
	return 0;
}

int widen_decimals(struct column *out, struct type type,
		   const struct column *arrays, size_t count, struct error *err)
{
	void *room = buffer_extend(&out->values, count * column_width(type));
	bool wide = type_held_as(type) == HELD_WIDE;

	if (!room)
		return error_memory(err);
	for (size_t i = 0; i < count; i++)
		TRY(put_decimal(column_span(arrays, i), wide, room, i, err));
	return 0;
}
