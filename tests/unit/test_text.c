/* The fast writers of numbers and dates, against the C library's. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "model/base/cursor.h"
#include "model/base/escape.h"
#include "model/types/value_text.h"
#include "tests/unit/unit.h"

#define SAMPLES 200000

/* Check's own assertions write to a pipe, which is too slow for a loop. */
static void expect(const char *got, const char *right)
{
	if (strcmp(got, right) != 0)
		ck_assert_str_eq(got, right);
}

START_TEST(integers_are_as_printf_has_them)
{
	char got[DIGITS_MAX], right[DIGITS_MAX];
	int64_t parsed;

	for (uint64_t i = 0; i < SAMPLES; i++) {
		int64_t number =
			i < 57 ? (int64_t)digits_power((unsigned)i / 3) +
					 (int64_t)(i % 3) - 1 :
			i == 57 ? INT64_MIN :
				  (int64_t)hash_number(i) >> (i % 64);

		*digits_signed(got, number) = '\0';
		snprintf(right, sizeof(right), "%" PRId64, number);
		expect(got, right);
		if (!span_to_int64(span_of(got), &parsed) || parsed != number)
			ck_abort_msg("%s does not parse back", got);
		got[i % strlen(got)] = "/:a\xb5"[i % 4];
		if (span_to_int64(span_of(got), &parsed))
			ck_abort_msg("%s parses", got);
	}
}
END_TEST

START_TEST(reals_are_short_and_read_back)
{
	static const struct {
		double value;
		const char *text;
	} cases[] = {
		{ 0, "0.0" },	      { -0.0, "-0.0" },
		{ 100, "100.0" },     { 0.0001, "0.0001" },
		{ 0.00001, "1e-05" }, { 1e15, "1000000000000000.0" },
		{ 1e16, "1e+16" },    { -1.5e300, "-1.5e+300" },
		{ 5e-324, "5e-324" }, { 0.1F, "0.10000000149011612" },
	};
	char got[DIGITS_MAX];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		*digits_double(got, cases[i].value) = '\0';
		expect(got, cases[i].text);
	}
	for (uint64_t i = 0; i < SAMPLES; i++) {
		double value =
			i % 2 ? real_from_bits(hash_number(i)) :
				(double)(hash_number(i) >> (i % 64)) /
					(double)digits_power((unsigned)i % 23);

		*value_text_real(got, value, false) = '\0';
		if (value_real_bits(strtod(got, NULL)) !=
		    value_real_bits(value))
			ck_abort_msg("%a came out as %s", value, got);
	}
	*value_text_real(got, 0.1F, true) = '\0';
	expect(got, "0.1");
}
END_TEST

START_TEST(decimals_keep_every_digit)
{
	char got[DIGITS_MAX];

	*digits_decimal(got, -5, 2) = '\0';
	expect(got, "-0.05");
	*digits_decimal(got, 1, 38) = '\0';
	expect(got, "0.00000000000000000000000000000000000001");
	*digits_decimal(got, 1 - digits_power(38), 10) = '\0';
	expect(got, "-9999999999999999999999999999.9999999999");
	*digits_decimal(got, INT64_C(4294967296), 1) = '\0';
	expect(got, "429496729.6");
}
END_TEST

START_TEST(instants_are_as_gmtime_has_them)
{
	char got[DIGITS_MAX], right[DIGITS_MAX];

	/* Every day of the years 1000 to 2517, each at another time. */
	for (int64_t day = -354285; day < SAMPLES; day++) {
		time_t second =
			day * SECONDS_PER_DAY +
			(time_t)(hash_number((uint64_t)day) % SECONDS_PER_DAY);
		int64_t parsed_ms = 0;
		struct tm parts;

		strftime(right, sizeof(right), "%Y-%m-%dT%H:%M:%S.007Z",
			 gmtime_r(&second, &parts));
		*calendar_write_instant(got, second * 1000 + 7) = '\0';
		expect(got, right);
		if (!calendar_parse_instant(span_of(got), &parsed_ms) ||
		    parsed_ms != second * 1000 + 7)
			ck_abort_msg("%s does not parse back", got);
	}
	*value_text_timestamp(got, INT64_MIN, false, true,
			      &(struct value_text_day){ 0 }) = '\0';
	expect(got, "-290308-12-21T19:59:05.224192+00:00");
}
END_TEST

START_TEST(escapes_at_every_position)
{
	for (size_t before = 0; before < 40; before++) {
		SCOPED(buffer_release) struct buffer text = { 0 }, out = { 0 };

		buffer_repeat(&text, 'a', before);
		buffer_puts(&text, "\"\n\x01\xc2\x9b\xff\xc3\xa9");
		escape_json(&out, buffer_span(&text));
		expect(buffer_text(&out) + 1 + before,
		       "\\\"\\n\\u0001\xc2\x9b\\ufffd\xc3\xa9\"");
		out.len = 0;
		escape_line(&out, buffer_span(&text));
		expect(buffer_text(&out) + before,
		       "\"\\n\\x01\\xc2\\x9b\\xff\xc3\xa9");
		ck_assert(
			text_is_plain_csv((struct span){ text.data, before }));
		ck_assert(!text_is_plain_csv(
			(struct span){ text.data, before + 1 }));
	}
}
END_TEST

START_TEST(values_that_do_not_parse)
{
	static const struct {
		struct type type;
		const char *text;
	} cases[] = {
		{ { TYPE_DECIMAL, 2, 9 }, "0.-5" },
		{ { TYPE_DECIMAL, 2, 9 }, "--5" },
		{ { TYPE_DECIMAL, 2, 9 }, "0.001" },
		{ { TYPE_DECIMAL, 2, 38 }, "99E+36" },
		{ { TYPE_TIME, 6 }, "12:00:60" },
		{ { TYPE_TIME, 6 }, "12:00:00." },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(arena_release) struct arena arena = { 0 };
		struct value value;
		struct error err;

		ASSERT_FAILS(value_parse(cases[i].type, span_of(cases[i].text),
					 &arena, &value, &err),
			     err, -EBADMSG, "is not a valid");
	}
}
END_TEST

START_TEST(bounds_of_the_wrong_length)
{
	struct value value;

	ck_assert(!value_from_binary((struct type){ TYPE_INT }, SPAN("abc"),
				     &value));
	ck_assert(!value_from_binary((struct type){ TYPE_LIST }, SPAN("abcd"),
				     &value));
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"text", (const TTest *[]){ integers_are_as_printf_has_them,
					   reals_are_short_and_read_back,
					   decimals_keep_every_digit,
					   instants_are_as_gmtime_has_them,
					   escapes_at_every_position,
					   values_that_do_not_parse,
					   bounds_of_the_wrong_length, NULL });
}
