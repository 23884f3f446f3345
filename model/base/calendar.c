#include "model/base/calendar.h"

/* Years start in March here, which puts the leap day last. */
#define DAYS_PER_400_YEARS 146097
#define MARCH_0000_TO_1970 719468

static int64_t days_before_year(int64_t year)
{
	return year * 365 + floor_divide(year, 4) - floor_divide(year, 100) +
	       floor_divide(year, 400);
}

struct civil_date calendar_date(int64_t days)
{
	int64_t since = days + MARCH_0000_TO_1970;
	int64_t year = floor_divide(since * 400 + 591, DAYS_PER_400_YEARS);
	unsigned day, month;

	/* The estimate is never early, and at most a year late. */
	if (days_before_year(year) > since)
		year--;
	day = (unsigned)(since - days_before_year(year));
	month = (5 * day + 2) / 153;
	return (struct civil_date){
		.year = year + (month >= 10),
		.month = (month + 2) % 12 + 1,
		.day = day - (153 * month + 2) / 5 + 1,
	};
}

int64_t calendar_days(struct civil_date date)
{
	unsigned month = (date.month + 9) % 12;

	return days_before_year(date.year - (month >= 10)) +
	       (153 * month + 2) / 5 + date.day - 1 - MARCH_0000_TO_1970;
}

char *calendar_write_year(char *out, int64_t year)
{
	uint64_t magnitude = (uint64_t)llabs(year);

	if (year < 0 || year > 9999)
		*out++ = year < 0 ? '-' : '+';
	return magnitude > 9999 ? digits_unsigned(out, magnitude) :
				  digits_padded(out, (uint32_t)magnitude, 4);
}

char *calendar_write_date(char *out, int64_t days)
{
	struct civil_date date = calendar_date(days);

	out = calendar_write_year(out, date.year);
	digits_padded(out, date.month * 1000 + date.day, 6);
	out[0] = out[3] = '-';
	return out + 6;
}

char *calendar_write_instant(char *out, int64_t time_ms)
{
	uint32_t within_ms = (uint32_t)floor_modulo(time_ms, MILLIS_PER_DAY);

	out = calendar_write_date(out, floor_divide(time_ms, MILLIS_PER_DAY));
	*out++ = 'T';
	out = calendar_write_clock(out, within_ms / 1000);
	*out++ = '.';
	out = digits_padded(out, within_ms % 1000, 3);
	*out++ = 'Z';
	return out;
}

void calendar_put_instant(struct buffer *out, int64_t time_ms)
{
	char *room = buffer_reserve(out, DIGITS_MAX);

	if (room)
		out->len +=
			(size_t)(calendar_write_instant(room, time_ms) - room);
}

/* Takes up to `most` digits, and gives their number. */
static size_t take_digits(struct span *text, size_t most, int64_t *value)
{
	size_t count = 0;

	for (*value = 0; count < most && text->len && text->data[0] >= '0' &&
			 text->data[0] <= '9';
	     count++) {
		*value = *value * 10 + (text->data[0] - '0');
		*text = span_after(*text, 1);
	}
	return count;
}

/* `before`, and then two digits that make at most `highest`. */
static bool take_pair(struct span *text, const char *before, int64_t highest,
		      int64_t *value)
{
	return span_skip(text, span_of(before)) &&
	       take_digits(text, 2, value) == 2 && *value <= highest;
}

bool calendar_take_date(struct span *text, int64_t *days)
{
	bool negative = span_skip(text, SPAN("-"));
	bool extended = negative || span_skip(text, SPAN("+"));
	int64_t year, month, day;

	if (take_digits(text, extended ? 9 : 4, &year) < 4 ||
	    !take_pair(text, "-", 12, &month) ||
	    !take_pair(text, "-", 31, &day) || !month || !day)
		return false;
	*days = calendar_days((struct civil_date){
		negative ? -year : year, (unsigned)month, (unsigned)day });
	return calendar_date(*days).day == day; /* refuses February 30 */
}

bool calendar_take_clock(struct span *text, int64_t *nanos, size_t *digits)
{
	int64_t hour, minute, second = 0, fraction = 0;

	*digits = 0;
	if (!take_pair(text, "", 23, &hour) ||
	    !take_pair(text, ":", 59, &minute))
		return false;
	if (span_starts(*text, SPAN(":"))) {
		if (!take_pair(text, ":", 59, &second))
			return false;
		if (span_skip(text, SPAN("."))) {
			*digits = take_digits(text, 9, &fraction);
			if (!*digits)
				return false;
		}
	}
	*nanos = ((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND +
		 fraction * (int64_t)digits_power(9 - (unsigned)*digits);
	return true;
}

bool calendar_take_offset(struct span *text, int64_t *seconds)
{
	bool west = span_starts(*text, SPAN("-"));
	int64_t hour, minute;

	*seconds = 0;
	if (!text->len || span_skip(text, SPAN("Z")))
		return true;
	if (!take_pair(text, west ? "-" : "+", 23, &hour) ||
	    !take_pair(text, ":", 59, &minute))
		return false;
	*seconds = (hour * 60 + minute) * (west ? -60 : 60);
	return true;
}

bool calendar_parse_instant(struct span text, int64_t *time_ms)
{
	int64_t days, nanos = 0, offset = 0;
	size_t digits = 0;

	if (span_starts(text, SPAN("+")) || span_starts(text, SPAN("-")) ||
	    !calendar_take_date(&text, &days))
		return false;
	if ((span_skip(&text, SPAN("T")) || span_skip(&text, SPAN(" "))) &&
	    !(calendar_take_clock(&text, &nanos, &digits) &&
	      calendar_take_offset(&text, &offset)))
		return false;
	*time_ms = days * MILLIS_PER_DAY + nanos / 1000000 - offset * 1000;
	return !text.len && (digits == 0 || digits == 3);
}
