#include "model/types/value.h"

#include "model/base/calendar.h"
#include "model/base/escape.h"

enum held_as type_held_as(struct type type)
{
	switch (type.kind) {
	case TYPE_BOOLEAN:
	case TYPE_INT:
	case TYPE_LONG:
	case TYPE_DATE:
	case TYPE_TIME:
	case TYPE_TIMESTAMP:
	case TYPE_TIMESTAMPTZ:
		return HELD_INTEGER;
	case TYPE_DECIMAL:
		return type.precision <= 18 ? HELD_INTEGER : HELD_WIDE;
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		return HELD_REAL;
	case TYPE_STRING:
	case TYPE_UUID:
	case TYPE_FIXED:
	case TYPE_BINARY:
	case TYPE_GEOMETRY:
		return HELD_BYTES;
	default:
		return HELD_NOTHING;
	}
}

bool value_decimal_from_bytes(struct span bytes, int128_t *out)
{
	int128_t value = bytes.len && (bytes.data[0] & 0x80) ? -1 : 0;

	for (size_t i = 0; i < bytes.len; i++) {
		if (value >> 119 != 0 && value >> 119 != -1)
			return false;
		value = value * 256 + (uint8_t)bytes.data[i];
	}
	*out = value;
	return true;
}

/* Leaves a remainder out, rounding down, unless it must be `exact`. */
static bool rescale(int128_t *value, int128_t from_unit, int128_t to_unit,
		    bool exact)
{
	const int128_t highest = (int128_t)(~(uint128_t)0 >> 1);
	int128_t factor, rest;

	if (to_unit >= from_unit) {
		factor = to_unit / from_unit;
		if (*value > highest / factor || *value < -highest / factor)
			return false;
		*value *= factor;
		return true;
	}
	factor = from_unit / to_unit;
	rest = *value % factor;
	*value = *value / factor - (rest < 0);
	return !exact || !rest;
}

static bool is_temporal(struct type type)
{
	return type.kind == TYPE_DATE || type.kind == TYPE_TIME ||
	       type_is_timestamp(type);
}

/* How many of the type's units make a day, or make 1. */
static int128_t units(struct type type)
{
	bool seconds = is_temporal(type) && type.kind != TYPE_DATE;

	return digits_power(type.scale) * (seconds ? SECONDS_PER_DAY : 1);
}

bool value_convert(struct type from, struct type to, int128_t *value)
{
	bool truncates = to.kind == TYPE_TIME || type_is_timestamp(to);
	/* A bare integer already counts in the wanted unit. */
	bool scaled = is_temporal(from) ?
			      is_temporal(to) &&
				      (from.scale || from.kind == TYPE_DATE) :
			      from.kind == TYPE_DECIMAL;

	if (scaled && !rescale(value, units(from), units(to), !truncates))
		return false;
	return type_held_as(to) == HELD_WIDE ||
	       (*value >= INT64_MIN && *value <= INT64_MAX);
}

bool value_from_binary(struct type type, struct span bytes, struct value *out)
{
	struct cursor in = cursor_over(bytes);

	*out = (struct value){ .bytes = bytes };
	if (type_held_as(type) == HELD_BYTES)
		return type.kind != TYPE_UUID || bytes.len == 16;
	if (type.kind == TYPE_DECIMAL)
		return bytes.len &&
		       value_decimal_from_bytes(bytes, &out->integer);
	if (type.kind == TYPE_BOOLEAN) {
		out->integer = cursor_byte(&in) != 0;
		return bytes.len == 1;
	}
	if (type_held_as(type) == HELD_NOTHING ||
	    (bytes.len != 4 && bytes.len != 8))
		return false;
	if (type_held_as(type) == HELD_REAL) {
		out->real =
			bytes.len == 4 ? cursor_float(&in) : cursor_double(&in);
		return true;
	}
	out->integer = bytes.len == 4 ? (int32_t)cursor_little(&in, 4) :
					(int64_t)cursor_little(&in, 8);
	return bytes.len == 8 || !type_is_timestamp(type) ||
	       value_convert((struct type){ TYPE_DATE }, type, &out->integer);
}

static bool parse_decimal(struct span text, unsigned scale, int128_t *out)
{
	const char *e =
		text.len ? memchr(text.data,
				  memchr(text.data, 'e', text.len) ? 'e' : 'E',
				  text.len) :
			   NULL;
	char joined[DECIMAL_MAX_DIGITS + 2];
	struct span whole;
	int64_t shift = 0;
	bool negative;

	if (e) {
		struct span exponent =
			span_between(e + 1, text.data + text.len);

		span_skip(&exponent, SPAN("+"));
		if (exponent.len > 3 || !span_to_int64(exponent, &shift))
			return false;
		text = span_between(text.data, e);
	}
	negative = span_skip(&text, SPAN("-"));
	whole = span_split(&text, '.');
	if (text.len && span_is(whole, "0"))
		whole.len = 0;
	if (whole.len + text.len >= sizeof(joined) ||
	    span_starts(whole.len ? whole : text, SPAN("-")))
		return false;
	memcpy(mempcpy(joined, whole.data, whole.len), text.data, text.len);
	shift += (int64_t)scale - (int64_t)text.len;
	if (!span_to_int128((struct span){ joined, whole.len + text.len },
			    out) ||
	    llabs(shift) > DECIMAL_MAX_DIGITS)
		return false;
	*out = negative ? -*out : *out;
	return rescale(out, digits_power((unsigned)MAX(-shift, 0)),
		       digits_power((unsigned)MAX(shift, 0)), true);
}

static bool parse_temporal(struct type type, struct span text, int128_t *out)
{
	int64_t days = 0, nanos = 0, offset = 0;
	size_t digits;

	if (type.kind != TYPE_TIME && !calendar_take_date(&text, &days))
		return false;
	if ((type.kind == TYPE_TIME || span_skip(&text, SPAN("T")) ||
	     span_skip(&text, SPAN(" "))) &&
	    !(calendar_take_clock(&text, &nanos, &digits) &&
	      calendar_take_offset(&text, &offset)))
		return false;
	*out = (int128_t)(days * SECONDS_PER_DAY - offset) * NANOS_PER_SECOND +
	       nanos;
	return !text.len &&
	       value_convert((struct type){ TYPE_TIMESTAMP, 9 }, type, out);
}

static bool parse_real(struct type type, const char *text, double *out)
{
	char *end;

	*out = type.kind == TYPE_FLOAT ? strtof(text, &end) :
					 strtod(text, &end);
	return end != text && !*end;
}

/* Decodes in place. */
static bool parse_hex(struct type type, char *text, struct span *out)
{
	size_t len = 0;

	for (const char *at = text; *at; at += 2) {
		at += type.kind == TYPE_UUID && *at == '-';
		if (hex_digit(at[0]) < 0 || hex_digit(at[1]) < 0)
			return false;
		text[len++] = (char)(hex_digit(at[0]) * 16 + hex_digit(at[1]));
	}
	*out = (struct span){ text, len };
	return type.kind != TYPE_UUID || len == 16;
}

static bool parse(struct type type, char *copy, size_t len, struct value *out)
{
	struct span text = { copy, len };

	switch (type.kind) {
	case TYPE_BOOLEAN:
		out->integer = span_is(text, "true");
		return out->integer || span_is(text, "false");
	case TYPE_INT:
	case TYPE_LONG:
	case TYPE_DECIMAL:
		return parse_decimal(text, type.scale, &out->integer) &&
		       value_convert(type, type, &out->integer);
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		return parse_real(type, copy, &out->real);
	case TYPE_STRING:
		out->bytes = text;
		return true;
	case TYPE_UUID:
	case TYPE_FIXED:
	case TYPE_BINARY:
		return parse_hex(type, copy, &out->bytes);
	default:
		return is_temporal(type) &&
		       parse_temporal(type, text, &out->integer);
	}
}

int value_parse(struct type type, struct span text, struct arena *arena,
		struct value *out, struct error *err)
{
	char *copy = arena_copy(arena, text);

	if (!copy)
		return error_memory(err);
	*out = (struct value){ 0 };
	if (!parse(type, copy, text.len, out))
		return error_damaged(err, "'%.*s' is not a valid %s",
				     SPAN_ARG(text), type_kind_name(type.kind));
	return 0;
}

int value_compare(struct type type, struct value a, struct value b)
{
	switch (type_held_as(type)) {
	case HELD_REAL:
		return COMPARE(a.real, b.real);
	case HELD_BYTES:
		return span_compare(a.bytes, b.bytes);
	default:
		return COMPARE(a.integer, b.integer);
	}
}

void value_put_key(struct buffer *out, struct type type, struct value value)
{
	enum held_as held = type_held_as(type);
	uint64_t word;

	buffer_putc(out, value.is_null ? '\0' : '\1');
	if (value.is_null)
		return;
	if (held == HELD_REAL || held == HELD_BYTES) {
		word = held == HELD_REAL ? value_real_bits(value.real) :
					   value.bytes.len;
		buffer_append(out, &word, sizeof(word));
		if (held == HELD_BYTES)
			buffer_put(out, value.bytes);
	} else {
		buffer_append(out, &value.integer, sizeof(value.integer));
	}
}

struct value value_take_key(struct cursor *in, struct type type)
{
	const enum held_as held = type_held_as(type);
	struct value value = { .is_null = !cursor_byte(in) };

	if (value.is_null)
		return value;
	if (held == HELD_REAL) {
		value.real = cursor_double(in);
	} else if (held == HELD_BYTES) {
		value.bytes = cursor_take(in, cursor_little(in, 8));
	} else {
		const uint128_t low = cursor_little(in, 8),
				high = cursor_little(in, 8);

		value.integer = (int128_t)(high << 64 | low);
	}
	return value;
}
