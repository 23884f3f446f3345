#include "model/format/parquet/encode/plain.h"

#include <math.h>

/* Some slots of a column. */
struct picked {
	const struct column *column;
	const uint32_t *slots;
	size_t count; /* at least 1 */
};

/* Stores a whole word, so may write into the buffer's slack. */
static inline void store_integer(char *out, const struct leaf_type *stored,
				 int128_t value)
{
	uint64_t words[2] = { (uint64_t)value };

	if (stored->physical == PHYSICAL_FIXED) {
		uint128_t high = (uint128_t)value << (128 - 8 * stored->width);

		words[0] = __builtin_bswap64((uint64_t)(high >> 64));
		words[1] = __builtin_bswap64((uint64_t)high);
	}
	memcpy(out, words, sizeof(words));
}

static bool holds(const struct leaf_type *stored, int128_t value)
{
	if (stored->type.kind == TYPE_DECIMAL)
		return value < digits_power(stored->type.precision) &&
		       value > -digits_power(stored->type.precision);
	return stored->physical != PHYSICAL_INT32 || value == (int32_t)value;
}

static int note_integers(struct plain_writer *w, int128_t least,
			 int128_t greatest, struct error *err)
{
	const struct leaf_type *stored = &w->leaf->origin.stored;

	w->least.integer = w->has_values ? MIN(w->least.integer, least) : least;
	w->greatest.integer =
		w->has_values ? MAX(w->greatest.integer, greatest) : greatest;
	if (holds(stored, least) && holds(stored, greatest))
		return 0;
	if (stored->type.kind == TYPE_DATE ||
	    stored->type.precision == DECIMAL_MAX_DIGITS)
		return error_damaged(err, "a %s is out of range",
				     type_kind_name(stored->type.kind));
	target_demand(w->leaf, CONCEDE_WIDTH);
	return 0;
}

/* Each store is of a whole word, and the next covers what was too much. */
static int put_integers(struct plain_writer *w, struct picked in, size_t width,
			char *restrict out, struct error *err)
{
	const int64_t *values = buffer_items(&in.column->values);
	int64_t least = INT64_MAX, greatest = INT64_MIN;

	for (size_t i = 0; i < in.count; i++, out += width) {
		int64_t value = values[in.slots[i]];

		least = MIN(least, value);
		greatest = MAX(greatest, value);
		memcpy(out, &value, sizeof(value));
	}
	return note_integers(w, least, greatest, err);
}

static int put_decimals(struct plain_writer *w, struct picked in,
			char *restrict out, struct error *err)
{
	const struct leaf_type stored = w->leaf->origin.stored;
	const void *values = buffer_items(&in.column->values);
	bool is_wide = type_held_as(w->leaf->field->type) == HELD_WIDE;
	int128_t least = 0, greatest = 0;

	for (size_t i = 0; i < in.count; i++, out += stored.width) {
		int128_t value =
			is_wide ? ((const int128_t *)values)[in.slots[i]] :
				  ((const int64_t *)values)[in.slots[i]];

		least = i ? MIN(least, value) : value;
		greatest = i ? MAX(greatest, value) : value;
		store_integer(out, &stored, value);
	}
	return note_integers(w, least, greatest, err);
}

static void put_reals(struct plain_writer *w, struct picked in,
		      char *restrict out)
{
	const double *values = buffer_items(&in.column->values);
	bool is_single = w->leaf->origin.stored.physical == PHYSICAL_FLOAT;
	double least = w->has_values ? w->least.real : INFINITY;
	double greatest = w->has_values ? w->greatest.real : -INFINITY;
	bool has_nan = false, loses = false;

	for (size_t i = 0; i < in.count; i++) {
		double value = values[in.slots[i]];

		least = MIN(value, least);
		greatest = MAX(value, greatest);
		has_nan |= isnan(value) != 0;
		if (is_single) {
			float single = (float)value;

			loses |= islessgreater((double)single, value) != 0;
			memcpy(out + i * sizeof(single), &single,
			       sizeof(single));
		} else {
			memcpy(out + i * sizeof(value), &value, sizeof(value));
		}
	}
	w->least.real = least;
	w->greatest.real = greatest;
	/* Engines disagree on where NaN sorts, so no bound suits them all. */
	w->is_unbounded |= has_nan;
	if (loses)
		target_demand(w->leaf, CONCEDE_WIDTH);
}

static void keep_bound(struct plain_writer *w, struct buffer *bound,
		       struct span bytes)
{
	w->is_unbounded |= bytes.len > BOUND_MAX_BYTES;
	if (w->is_unbounded)
		return;
	bound->len = 0;
	buffer_put(bound, bytes);
}

/* The first bytes, as a number that sorts as they do. Reads into the slack. */
static inline uint64_t prefix_of(struct span bytes)
{
	uint64_t word = 0;

	if (bytes.len)
		memcpy(&word, bytes.data, sizeof(word));
	if (bytes.len < sizeof(word))
		word &= (1ULL << 8 * bytes.len) - 1;
	return __builtin_bswap64(word);
}

static void note_arrays(struct plain_writer *w, struct picked in)
{
	struct span least = column_span(in.column, in.slots[0]);
	struct span greatest = least;
	uint64_t low = prefix_of(least), high = low;

	for (size_t i = 1; i < in.count; i++) {
		struct span bytes = column_span(in.column, in.slots[i]);
		uint64_t prefix = prefix_of(bytes);

		if (prefix <= low && span_compare(bytes, least) < 0) {
			least = bytes;
			low = prefix;
		}
		if (prefix >= high && span_compare(bytes, greatest) > 0) {
			greatest = bytes;
			high = prefix;
		}
	}
	if (!w->has_values ||
	    span_compare(least, buffer_span(&w->least_bytes)) < 0)
		keep_bound(w, &w->least_bytes, least);
	if (span_compare(greatest, buffer_span(&w->greatest_bytes)) > 0)
		keep_bound(w, &w->greatest_bytes, greatest);
}

static int put_arrays(struct plain_writer *w, struct picked in,
		      struct buffer *out, struct error *err)
{
	uint32_t width = w->leaf->origin.stored.width;
	size_t total = width ? 0 : in.count * sizeof(uint32_t);
	bool fits = true;
	char *room;

	for (size_t i = 0; i < in.count; i++) {
		uint32_t len = column_slice(in.column, in.slots[i]).len;

		total += len;
		fits &= !width || len == width;
	}
	if (!fits) {
		target_demand(w->leaf, CONCEDE_WIDTH);
		return 0;
	}
	room = buffer_extend(out, total);
	if (!room)
		return error_memory(err);
	for (size_t i = 0; i < in.count; i++) {
		struct span bytes = column_span(in.column, in.slots[i]);
		uint32_t len = (uint32_t)bytes.len;

		if (!width)
			room = mempcpy(room, &len, sizeof(len));
		/* A copy of constant size needs no call. Both have slack. */
		if (len && len <= BUFFER_SLACK / 2)
			memcpy(room, bytes.data, BUFFER_SLACK / 2);
		else
			memcpy(room, bytes.data, len);
		room += len;
	}
	if (!w->is_unbounded)
		note_arrays(w, in);
	TRY(buffer_check(&w->least_bytes, err));
	return buffer_check(&w->greatest_bytes, err);
}

static int put_numbers(struct plain_writer *w, struct picked in,
		       struct buffer *out, struct error *err)
{
	const struct leaf_type *stored = &w->leaf->origin.stored;
	size_t width = MAX(stored->width, 1);
	char *room = buffer_extend(out, in.count * width);

	if (!room)
		return error_memory(err);
	if (stored->physical == PHYSICAL_FIXED)
		return put_decimals(w, in, room, err);
	if (type_held_as(stored->type) != HELD_REAL)
		return put_integers(w, in, width, room, err);
	put_reals(w, in, room);
	return 0;
}

int plain_put(struct plain_writer *w, const struct column *column,
	      const uint32_t *slots, size_t count, struct buffer *out,
	      struct error *err)
{
	struct picked in = { column, slots, count };

	if (!count)
		return 0;
	TRY(type_held_as(w->leaf->origin.stored.type) == HELD_BYTES ?
		    put_arrays(w, in, out, err) :
		    put_numbers(w, in, out, err));
	w->has_values = true;
	return 0;
}

struct bounds plain_bounds(const struct plain_writer *w)
{
	bool is_known = w->has_values && !w->is_unbounded;
	struct bounds bounds = { is_known, is_known, w->least, w->greatest };

	if (type_held_as(w->leaf->origin.stored.type) == HELD_BYTES) {
		bounds.lower.bytes = buffer_span(&w->least_bytes);
		bounds.upper.bytes = buffer_span(&w->greatest_bytes);
	}
	return bounds;
}

void plain_put_bound(struct buffer *out, const struct leaf_type *stored,
		     struct value value)
{
	char *room;

	if (type_held_as(stored->type) == HELD_BYTES)
		buffer_put(out, value.bytes);
	else if (stored->physical == PHYSICAL_FLOAT)
		buffer_append(out, &(float){ (float)value.real },
			      sizeof(float));
	else if (stored->physical == PHYSICAL_DOUBLE)
		buffer_append(out, &value.real, sizeof(double));
	else if ((room = buffer_extend(out, MAX(stored->width, 1))))
		store_integer(room, stored, value.integer);
}

void plain_writer_release(struct plain_writer *w)
{
	buffer_release(&w->least_bytes);
	buffer_release(&w->greatest_bytes);
}
