#include "model/filter/literal.h"

#include <math.h>
#include <strings.h>

#include "model/base/calendar.h"
#include "model/filter/tokens.h"

#define NANOS_PER_DAY (SECONDS_PER_DAY * NANOS_PER_SECOND)
/* Far more than any type's digits, and little enough to loop over. */
#define LARGEST_EXPONENT 100000

static int128_t highest_of(struct type type)
{
	if (type.kind == TYPE_TIME)
		return SECONDS_PER_DAY * digits_power(type.scale);
	if (type_held_as(type) == HELD_WIDE)
		return digits_power(DECIMAL_MAX_DIGITS) - 1;
	return type.kind == TYPE_DATE ? INT32_MAX : INT64_MAX;
}

static struct edge below(struct type type, int128_t number)
{
	const int128_t highest = highest_of(type);
	const int128_t lowest =
		type_held_as(type) == HELD_WIDE ? -highest : -highest - 1;

	if (number > highest)
		return (struct edge){ ABOVE_ALL };
	return (struct edge){ number < lowest ? BELOW_ALL : JUST_BELOW,
			      { .integer = number } };
}

/* The whole numbers from `first` up to, but without, `end`. */
static struct interval integers(struct type type, int128_t first, int128_t end)
{
	struct interval interval = { below(type, first), below(type, end) };

	if (end == first + 1 && interval.from.place == JUST_BELOW)
		return interval_of(interval.from.value, interval.from.value);
	return interval;
}

static bool starts_with_digit(struct span text)
{
	return text.len && text.data[0] >= '0' && text.data[0] <= '9';
}

static struct span take_digits(struct span *text, size_t most)
{
	struct span digits = { text->data, 0 };

	for (; digits.len < most && starts_with_digit(*text); digits.len++)
		*text = span_after(*text, 1);
	return digits;
}

/* Gives true for a minus. */
static bool take_sign(struct span *text)
{
	return !span_skip(text, SPAN("+")) && span_skip(text, SPAN("-"));
}

struct numeral {
	bool negative;
	struct span whole, fraction;
	int64_t exponent;
};

static bool parse_numeral(struct span text, struct numeral *out)
{
	*out = (struct numeral){ .negative = take_sign(&text) };
	out->whole = take_digits(&text, SIZE_MAX);
	if (span_skip(&text, SPAN(".")))
		out->fraction = take_digits(&text, SIZE_MAX);
	if (span_skip(&text, SPAN("e")) || span_skip(&text, SPAN("E"))) {
		bool negative = take_sign(&text);

		if (!span_to_int64(take_digits(&text, 18), &out->exponent))
			return false;
		out->exponent = MIN(out->exponent, LARGEST_EXPONENT) *
				(negative ? -1 : 1);
	}
	return !text.len && out->whole.len + out->fraction.len;
}

/* The digit at that place from the left, with zeros past the last. */
static int digit_at(const struct numeral *numeral, size_t place)
{
	if (place < numeral->whole.len)
		return numeral->whole.data[place] - '0';
	place -= numeral->whole.len;
	return place < numeral->fraction.len ?
		       numeral->fraction.data[place] - '0' :
		       0;
}

static bool parse_exact(struct type type, struct span text,
			struct interval *out)
{
	const int128_t too_large = digits_power(DECIMAL_MAX_DIGITS);
	struct numeral numeral;
	bool has_remainder = false;
	int128_t units = 0;
	int64_t places;

	if (!parse_numeral(text, &numeral))
		return false;
	places = (int64_t)numeral.whole.len + numeral.exponent + type.scale;
	for (int64_t i = 0; i < places && units <= too_large; i++)
		units = units < too_large / 10 ?
				units * 10 + digit_at(&numeral, (size_t)i) :
				too_large + 1;
	for (size_t i = (size_t)MAX(places, 0);
	     i < numeral.whole.len + numeral.fraction.len; i++)
		has_remainder |= digit_at(&numeral, i) != 0;
	/* The first whole number of units that is not less. */
	units = numeral.negative ? -units : units + has_remainder;
	*out = integers(type, units, units + !has_remainder);
	return true;
}

static bool is_word(struct span text, const char *word)
{
	return text.len == strlen(word) &&
	       !strncasecmp(text.data, word, text.len);
}

/* `text` has a NUL after it. */
static bool parse_real(struct type type, struct span text, struct literal *out)
{
	struct span word = text;
	struct numeral numeral;
	struct value value = { 0 };

	take_sign(&word);
	out->is_nan = is_word(word, "nan");
	if (out->is_nan)
		return true;
	if (!is_word(word, "inf") && !is_word(word, "infinity") &&
	    !parse_numeral(text, &numeral))
		return false;
	errno = 0;
	value.real = strtod(text.data, NULL);
	if (errno == ERANGE && (isinf(value.real) || value.real == 0)) {
		/* It lies beside infinity or zero, and equals nothing. */
		bool is_above = isinf(value.real) ? value.real < 0 :
						    !signbit(value.real);

		out->equals.from = out->equals.to =
			(struct edge){ is_above ? JUST_ABOVE : JUST_BELOW,
				       value };
		return true;
	}
	if (type.kind == TYPE_FLOAT) {
		float single = strtof(text.data, NULL);

		if (isfinite(single) && single != 0)
			value.real = single;
	}
	out->equals = interval_of(value, value);
	return true;
}

/* A stretch of time, in nanoseconds: as long as its last written unit. */
struct period {
	int128_t start, length;
};

/*
 * `before`, and then a number of one or two digits that is at most `highest`.
 */
static bool take_part(struct span *text, const char *before, int64_t highest,
		      int64_t *out)
{
	struct span rest = *text;

	if (!span_skip(&rest, span_of(before)) ||
	    !span_to_int64(take_digits(&rest, 2), out) || *out > highest)
		return false;
	*text = rest;
	return true;
}

static bool take_date(struct span *text, struct period *out)
{
	size_t before = text->len;
	bool negative = take_sign(text);
	struct span digits = take_digits(text, text->len < before ? 9 : 4);
	int64_t year, month = 1, day = 1, first, days;
	bool has_month, has_day;

	if (digits.len < 4 || !span_to_int64(digits, &year))
		return false;
	year = negative ? -year : year;
	has_month = take_part(text, "-", 12, &month);
	has_day = has_month && take_part(text, "-", 31, &day);
	if (!month || !day)
		return false;
	first = calendar_days(
		(struct civil_date){ year, (unsigned)month, (unsigned)day });
	if (has_day)
		days = 1;
	else if (has_month && month < 12)
		days = calendar_days((struct civil_date){
			       year, (unsigned)month + 1, 1 }) -
		       first;
	else
		days = calendar_days((struct civil_date){ year + 1, 1, 1 }) -
		       first;
	*out = (struct period){ (int128_t)first * NANOS_PER_DAY,
				(int128_t)days * NANOS_PER_DAY };
	return calendar_date(first).day == day;
}

/* Narrows a day to HH[:MM[:SS[.f]]]. */
static bool take_clock(struct span *text, struct period *period)
{
	struct span fraction;
	int64_t number;

	if (!take_part(text, "", 24, &number))
		return false;
	period->length = 3600 * NANOS_PER_SECOND;
	period->start += number * period->length;
	while (period->length > NANOS_PER_SECOND &&
	       take_part(text, ":", 59, &number)) {
		period->length /= 60;
		period->start += number * period->length;
	}
	if (period->length > NANOS_PER_SECOND || !span_skip(text, SPAN(".")))
		return true;
	fraction = take_digits(text, 9);
	if (!span_to_int64(fraction, &number))
		return false;
	period->length = digits_power(9 - (unsigned)fraction.len);
	period->start += number * period->length;
	return true;
}

/* Nothing, Z, UTC, or a sign and HH[[:]MM]. */
static bool parse_zone(struct span text, struct period *period)
{
	int64_t hours, minutes = 0;
	bool west;

	text = span_trim(text);
	if (!text.len || is_word(text, "z") || is_word(text, "utc"))
		return true;
	west = span_starts(text, SPAN("-"));
	if (!take_part(&text, west ? "-" : "+", 23, &hours))
		return false;
	if (text.len && !take_part(&text, ":", 59, &minutes))
		take_part(&text, "", 59, &minutes);
	period->start += (int128_t)(hours * 60 + minutes) * (west ? 60 : -60) *
			 NANOS_PER_SECOND;
	return !text.len;
}

static bool parse_period(struct type type, struct span text, struct period *out)
{
	*out = (struct period){ 0 };
	if (type.kind == TYPE_TIME)
		return take_clock(&text, out) && !text.len;
	if (!take_date(&text, out))
		return false;
	if (!text.len)
		return true;
	if (out->length != NANOS_PER_DAY || !strchr("Tt ", text.data[0]))
		return false;
	text = span_after(text, 1);
	return take_clock(&text, out) && parse_zone(text, out);
}

static int128_t divide_up(int128_t value, int128_t divisor)
{
	return value / divisor + (value % divisor > 0);
}

static int parse_time(struct type type, struct span text, bool is_quoted,
		      struct interval *out, struct error *err)
{
	int128_t unit = type.kind == TYPE_DATE ? NANOS_PER_DAY :
						 digits_power(9 - type.scale);
	struct period period;

	if (!parse_period(type, text, &period))
		return error_question(
			err, "'%.*s' is not a %s; write %s", SPAN_ARG(text),
			type_kind_name(type.kind),
			type.kind == TYPE_TIME ?
				"HH[:MM[:SS[.f]]]" :
				"YYYY[-MM[-DD[THH[:MM[:SS[.f]]][Z|+HH:MM]]]]");
	if (is_quoted && period.length > NANOS_PER_DAY)
		return error_question(
			err,
			"in quotes a time is an instant, which '%.*s' is not; "
			"without them it means its whole span",
			SPAN_ARG(text));
	*out = integers(
		type, divide_up(period.start, unit),
		divide_up(period.start + (is_quoted ? 1 : period.length),
			  unit));
	return 0;
}

static bool parse_boolean(struct span text, struct interval *out)
{
	struct value value = { .integer = is_word(text, "true") ||
					  is_word(text, "1") };

	*out = interval_of(value, value);
	return value.integer || is_word(text, "false") || is_word(text, "0");
}

static int parse_bytes(struct type type, struct span text, struct arena *arena,
		       struct interval *out, struct error *err)
{
	struct value value;
	int rc;

	if (type.kind != TYPE_STRING)
		span_skip(&text, SPAN("0x"));
	rc = type.kind != TYPE_STRING && memchr(text.data, '\0', text.len) ?
		     -EBADMSG :
		     value_parse(type, text, arena, &value, err);
	if (rc == -EBADMSG)
		return error_question(err, "'%.*s' is not a %s in hexadecimal",
				      SPAN_ARG(text),
				      type_kind_name(type.kind));
	TRY(rc);
	*out = interval_of(value, value);
	return 0;
}

int literal_parse(struct literal *out, struct type type, struct span text,
		  bool is_quoted, struct arena *arena, struct error *err)
{
	bool is_valid;

	*out = (struct literal){ 0 };
	if (type_held_as(type) == HELD_BYTES)
		return parse_bytes(type, text, arena, &out->equals, err);
	text = span_trim(text);
	switch (type.kind) {
	case TYPE_BOOLEAN:
		is_valid = parse_boolean(text, &out->equals);
		break;
	case TYPE_INT:
	case TYPE_LONG:
	case TYPE_DECIMAL:
		is_valid = parse_exact(type, text, &out->equals);
		break;
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		text.data = arena_copy(arena, text);
		if (!text.data)
			return error_memory(err);
		is_valid = parse_real(type, text, out);
		break;
	default:
		return parse_time(type, text, is_quoted, &out->equals, err);
	}
	return is_valid ?
		       0 :
		       error_question(err, "'%.*s' is not %s", SPAN_ARG(text),
				      type.kind == TYPE_BOOLEAN ?
					      "true or false" :
					      "a number");
}
