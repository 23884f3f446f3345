#include "model/format/orc/zone.h"

#include <time.h>

#include "model/base/buffer.h"
#include "model/format/orc/zone_rule.h"
#include "tests/unit/unit.h"

#define HOUR 3600
#define YEAR_2023 1672531200

static struct error err;

static const char *const rules[] = {
	"PST8PDT,M3.2.0,M11.1.0",
	"CET-1CEST,M3.5.0,M10.5.0/3",
	"IST-1GMT0,M10.5.0,M3.5.0/1",
	"<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
	"<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
	"EET-2EEST,M3.4.4/50,M10.4.4/50",
	"AAA3BBB,J60/0,J300",
	"AAA3BBB,59,300/1:30",
	"AAA3BBB,M2.5.4,M12.5.0",
	"<+0545>-5:45",
};

START_TEST(rules_agree_with_the_c_library)
{
	struct zone_rule rule;

	ck_assert(zone_rule_parse(span_of(rules[_i]), &rule));
	setenv("TZ", rules[_i], 1);
	tzset();
	/* Each half hour of a common and a leap year, and the second before. */
	for (time_t step = 0; step < 2 * 366 * 48 * 2; step++) {
		time_t instant = YEAR_2023 + step / 2 * (HOUR / 2) - step % 2;
		struct tm local;

		localtime_r(&instant, &local);
		if (zone_rule_offset(&rule, instant) != local.tm_gmtoff)
			ck_abort_msg("differs at %lld", (long long)instant);
	}
}
END_TEST

static const char *const bad_rules[] = {
	"",
	"PST",
	"8",
	"<>8",
	"PST25",
	"PST8PDT",
	"PST8PDT,M3.2.0",
	"PST8PDT,M13.2.0,M11.1.0",
	"PST8PDT,M3.0.0,M11.1.0",
	"PST8PDT,J0,J9",
	"PST8PDT,1,2/168",
	"PST8PDT,1,2,",
};

START_TEST(bad_rule)
{
	struct zone_rule rule;

	ck_assert(!zone_rule_parse(span_of(bad_rules[_i]), &rule));
}
END_TEST

static void put_big(struct buffer *out, int64_t value, unsigned bytes)
{
	while (bytes--)
		buffer_putc(out, (char)(value >> 8 * bytes));
}

/* One hour east until -100, then two, and from 100 on three. */
static void put_block(struct buffer *out, char version, unsigned time_bytes)
{
	buffer_puts(out, "TZif");
	buffer_putc(out, version);
	buffer_repeat(out, 0, 15 + 3 * 4);
	put_big(out, 2, 4);
	put_big(out, 3, 4);
	put_big(out, 1, 4);
	put_big(out, -100, time_bytes);
	put_big(out, 100, time_bytes);
	buffer_puts(out, "\1\2");
	for (int64_t type = 0; type < 3; type++)
		put_big(out, (type + 1) * HOUR << 16, 6);
	buffer_putc(out, 0);
}

static void put_file(struct buffer *out, char version)
{
	put_block(out, version, 4);
	if (!version)
		return;
	put_block(out, version, 8);
	buffer_puts(out, "\nAAA-3BBB,M3.5.0,M10.5.0\n");
}

START_TEST(transitions_and_then_the_footer)
{
	SCOPED(buffer_release) struct buffer file = { 0 };
	SCOPED(zone_release) struct zone *zone = NULL;

	put_file(&file, _i ? '2' : '\0');
	ck_assert_int_eq(zone_parse(&zone, buffer_span(&file), &err), 0);
	ck_assert_int_eq(zone_offset(zone, -101), HOUR);
	ck_assert_int_eq(zone_offset(zone, -100), 2 * HOUR);
	ck_assert_int_eq(zone_offset(zone, 99), 2 * HOUR);
	ck_assert_int_eq(zone_offset(zone, 100), 3 * HOUR);
	ck_assert_int_eq(zone_offset(zone, 180 * 24 * HOUR), (3 + _i) * HOUR);
	ck_assert_int_eq(zone_standard_offset(zone), 3 * HOUR);
	ck_assert(!zone_is_utc(zone));
}
END_TEST

START_TEST(every_cut_is_refused)
{
	SCOPED(buffer_release) struct buffer file = { 0 };
	struct zone *zone;

	put_file(&file, '2');
	while (file.len--)
		ck_assert_int_eq(zone_parse(&zone, buffer_span(&file), &err),
				 -EBADMSG);
}
END_TEST

/* The magic, leap seconds, times out of order, a type, and an offset. */
static const size_t fragile_bytes[] = { 0, 31, 44, 52, 54 };

START_TEST(damage)
{
	SCOPED(buffer_release) struct buffer file = { 0 };
	struct zone *zone;

	put_file(&file, '\0');
	file.data[fragile_bytes[_i]] = 0x7f;
	ck_assert_int_eq(zone_parse(&zone, buffer_span(&file), &err), -EBADMSG);
	ck_assert_str_eq(err.message, "not a usable TZif file");
}
END_TEST

START_TEST(names_without_a_database)
{
	SCOPED(zone_release) struct zone *utc = NULL;
	SCOPED(zone_release) struct zone *west = NULL;
	struct zone *none;

	setenv("TZDIR", "/nonexistent", 1);
	ck_assert_int_eq(zone_load(&utc, SPAN("Etc/UTC"), &err), 0);
	ck_assert(zone_is_utc(utc));
	ck_assert_int_eq(zone_load(&west, SPAN("GMT-03:30"), &err), 0);
	ck_assert_int_eq(zone_offset(west, 0), -7 * HOUR / 2);
	ck_assert_int_eq(zone_load(&none, SPAN("Etc/GMT+8"), &err), -ENOTSUP);
	ck_assert_str_eq(err.message,
			 "the time zone 'Etc/GMT+8' is not in /nonexistent");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("zone");
	TCase *all = tcase_create("all");

	tcase_add_loop_test(all, rules_agree_with_the_c_library, 0,
			    COUNT_OF(rules));
	tcase_add_loop_test(all, bad_rule, 0, COUNT_OF(bad_rules));
	tcase_add_loop_test(all, transitions_and_then_the_footer, 0, 2);
	tcase_add_test(all, every_cut_is_refused);
	tcase_add_loop_test(all, damage, 0, COUNT_OF(fragile_bytes));
	tcase_add_test(all, names_without_a_database);
	suite_add_tcase(suite, all);
	return suite;
}
