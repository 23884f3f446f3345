#include "model/format/orc/zone_rule.h"

#include "model/base/calendar.h"

#define HOUR 3600
#define THURSDAY 4 /* 1970-01-01 */

static bool take_number(struct span *text, int32_t lowest, int32_t highest,
			int32_t *out)
{
	size_t len = 0;

	for (*out = 0; len < MIN(text->len, 3) && text->data[len] >= '0' &&
		       text->data[len] <= '9';
	     len++)
		*out = *out * 10 + (text->data[len] - '0');
	*text = span_after(*text, len);
	return len && *out >= lowest && *out <= highest;
}

/* [+|-]h[:m[:s]] */
static bool take_time(struct span *text, int32_t most_hours, int32_t *out)
{
	bool negative =
		!span_skip(text, SPAN("+")) && span_skip(text, SPAN("-"));
	int32_t hour, minute = 0, second = 0;

	if (!take_number(text, 0, most_hours, &hour) ||
	    (span_skip(text, SPAN(":")) &&
	     !take_number(text, 0, 59, &minute)) ||
	    (span_skip(text, SPAN(":")) && !take_number(text, 0, 59, &second)))
		return false;
	*out = (hour * HOUR + minute * 60 + second) * (negative ? -1 : 1);
	return true;
}

/* POSIX counts west. */
static bool take_offset(struct span *text, int32_t *out)
{
	if (!take_time(text, 24, out))
		return false;
	*out = -*out;
	return true;
}

static bool skip_abbreviation(struct span *text)
{
	size_t len = 0;

	if (span_skip(text, SPAN("<")))
		return span_split(text, '>').len > 0;
	while (len < text->len && (text->data[len] | 0x20) >= 'a' &&
	       (text->data[len] | 0x20) <= 'z')
		len++;
	*text = span_after(*text, len);
	return len > 0;
}

static bool take_day(struct span *text, struct zone_change *out)
{
	if (span_skip(text, SPAN("M"))) {
		out->kind = CHANGE_WEEKDAY;
		return take_number(text, 1, 12, &out->month) &&
		       span_skip(text, SPAN(".")) &&
		       take_number(text, 1, 5, &out->week) &&
		       span_skip(text, SPAN(".")) &&
		       take_number(text, 0, 6, &out->day);
	}
	out->kind =
		span_skip(text, SPAN("J")) ? CHANGE_DAY_NO_LEAP : CHANGE_DAY;
	return take_number(text, out->kind == CHANGE_DAY ? 0 : 1, 365,
			   &out->day);
}

static bool take_change(struct span *text, struct zone_change *out)
{
	out->second = 2 * HOUR;
	return span_skip(text, SPAN(",")) && take_day(text, out) &&
	       (!span_skip(text, SPAN("/")) ||
		take_time(text, 167, &out->second));
}

bool zone_rule_parse(struct span text, struct zone_rule *out)
{
	*out = (struct zone_rule){ 0 };
	if (!skip_abbreviation(&text) || !take_offset(&text, &out->standard))
		return false;
	out->daylight = out->standard;
	if (!text.len)
		return true;
	out->daylight += HOUR;
	return skip_abbreviation(&text) &&
	       (span_starts(text, SPAN(",")) ||
		take_offset(&text, &out->daylight)) &&
	       take_change(&text, &out->start) &&
	       take_change(&text, &out->end) && !text.len;
}

bool zone_rule_parse_fixed(struct span name, struct zone_rule *out)
{
	int32_t offset = 0;

	span_skip(&name, SPAN("Etc/"));
	if (!span_skip(&name, SPAN("GMT")) && !span_skip(&name, SPAN("UTC")))
		return false;
	/* The colon tells it from Etc/GMT+8, which counts west. */
	if (name.len && (name.len != strlen("+08:00") || name.data[3] != ':' ||
			 !take_time(&name, 23, &offset) || name.len))
		return false;
	*out = (struct zone_rule){ offset, offset };
	return true;
}

static int64_t first_of(int64_t year, int32_t month)
{
	return calendar_days((struct civil_date){
		year + (month > 12), (unsigned)(month - 1) % 12 + 1, 1 });
}

static int64_t day_of(const struct zone_change *change, int64_t year)
{
	int64_t day;

	if (change->kind == CHANGE_DAY)
		return first_of(year, 1) + change->day;
	if (change->kind == CHANGE_DAY_NO_LEAP)
		return change->day < 60 ? first_of(year, 1) + change->day - 1 :
					  first_of(year, 3) + change->day - 60;
	day = first_of(year, change->month);
	day += floor_modulo(change->day - THURSDAY - day, 7) +
	       7 * (change->week - 1);
	return day < first_of(year, change->month + 1) ? day : day - 7;
}

int32_t zone_rule_offset(const struct zone_rule *rule, int64_t instant)
{
	int64_t local = instant + rule->standard, year, start, end;
	bool daylight;

	if (rule->standard == rule->daylight)
		return rule->standard;
	year = calendar_date(floor_divide(local, SECONDS_PER_DAY)).year;
	start = day_of(&rule->start, year) * SECONDS_PER_DAY +
		rule->start.second - rule->standard;
	end = day_of(&rule->end, year) * SECONDS_PER_DAY + rule->end.second -
	      rule->daylight;
	/* In the south, summer spans the new year. */
	daylight = start <= end ? instant >= start && instant < end :
				  instant >= start || instant < end;
	return daylight ? rule->daylight : rule->standard;
}
