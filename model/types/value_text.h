/*
 * Values as text: Iceberg's JSON single-value forms, which CSV shares. The
 * inline writers follow digits.h, and are the hot path.
 */
#pragma once

#include <math.h>

#include "model/base/calendar.h"
#include "model/types/value.h"

/* Remembers the last date written, which is usually the next one too. */
struct value_text_day {
	int64_t days;
	size_t len; /* 0 until something is remembered */
	char text[16];
};

static inline char *value_text_date(char *out, int64_t days,
				    struct value_text_day *last)
{
	if (last->len == 10 && last->days == days) {
		memcpy(out, last->text, sizeof(last->text));
		return out + 10;
	}
	last->days = days;
	last->len = (size_t)(calendar_write_date(out, days) - out);
	memcpy(last->text, out, sizeof(last->text));
	return out + last->len;
}

/* A time of day, in microseconds or else nanoseconds. */
static inline char *value_text_time(char *out, uint64_t ticks, bool nanos)
{
	uint64_t micros = nanos ? ticks / 1000 : ticks;

	out = calendar_write_clock(out, (uint32_t)(micros / 1000000));
	*out = '.';
	out = digits_padded(out + 1, (uint32_t)(micros % 1000000), 6);
	return nanos ? digits_padded(out, (uint32_t)(ticks % 1000), 3) : out;
}

static inline char *value_text_timestamp(char *out, int64_t ticks, bool nanos,
					 bool zoned,
					 struct value_text_day *last)
{
	const int64_t per_day =
		nanos ? MILLIS_PER_DAY * 1000000 : MILLIS_PER_DAY * 1000;

	out = value_text_date(out, floor_divide(ticks, per_day), last);
	*out = 'T';
	out = value_text_time(out + 1, (uint64_t)floor_modulo(ticks, per_day),
			      nanos);
	return zoned ? mempcpy(out, "+00:00", 6) : out;
}

/* Unquoted. A float that has been promoted is spelled as the double it is. */
char *value_text_real(char *out, double value, bool single);

/* Whether JSON puts the value in quotes. */
bool value_text_is_quoted(struct type type, struct value value);

/*
 * Appends a primitive that is not null, without quotes or escapes. Fails on one
 * that its type cannot hold, such as a time past midnight.
 */
MUST_CHECK int value_text_plain(struct buffer *out, struct type type,
				struct value value, struct error *err);

/* Appends a primitive, or null, as JSON. */
MUST_CHECK int value_text_json(struct buffer *out, struct type type,
			       struct value value, struct error *err);
