/* The proleptic Gregorian calendar, in UTC. Writers follow digits.h. */
#pragma once

#include "model/base/digits.h"

#define SECONDS_PER_DAY 86400
#define MILLIS_PER_DAY (SECONDS_PER_DAY * INT64_C(1000))
#define NANOS_PER_SECOND INT64_C(1000000000)

struct civil_date {
	int64_t year;
	unsigned month; /* 1 to 12 */
	unsigned day;	/* 1 to 31 */
};

/* Rounds down, also below zero. `divisor` is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
	return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_modulo(int64_t value, int64_t divisor)
{
	return value % divisor + (value % divisor < 0 ? divisor : 0);
}

/* Days count from 1970-01-01, and stay within 2^50 either way. */
struct civil_date calendar_date(int64_t days);
int64_t calendar_days(struct civil_date date);

/* Years outside 0000 to 9999 take a sign, as ISO 8601 has it. */
char *calendar_write_year(char *out, int64_t year);
char *calendar_write_date(char *out, int64_t days);

/* HH:MM:SS, for a second of the day. */
static inline char *calendar_write_clock(char *out, uint32_t second)
{
	/* As the decimal number HH0MM0SS, whose two zeros become colons. */
	uint32_t number =
		second / 3600 * 1000000 + second / 60 % 60 * 1000 + second % 60;
	uint64_t text = digits_spread(number) | 0x30303a30303a3030;

	memcpy(out, &text, sizeof(text));
	return out + sizeof(text);
}

/* 2026-12-22T09:00:00.123Z */
char *calendar_write_instant(char *out, int64_t time_ms);
void calendar_put_instant(struct buffer *out, int64_t time_ms);

/* Each takes its part from the front of `text`, or gives false. */
bool calendar_take_date(struct span *text, int64_t *days);
/* HH:MM[:SS[.f]], with up to nine digits of fraction, counted in *digits. */
bool calendar_take_clock(struct span *text, int64_t *nanos, size_t *digits);
/* Z, +HH:MM, -HH:MM or nothing. */
bool calendar_take_offset(struct span *text, int64_t *seconds);

/* Exactly YYYY-MM-DD[(T| )HH:MM[:SS[.fff]][Z|+HH:MM|-HH:MM]]. */
bool calendar_parse_instant(struct span text, int64_t *time_ms);
