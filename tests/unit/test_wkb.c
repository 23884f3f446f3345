#include "model/base/limits.h"
#include "model/types/wkb.h"
#include "tests/unit/unit.h"

/*
 * A geometry is given as words: < or > sets the byte order and writes its mark,
 * #N is a 32-bit type or count, and anything else is a coordinate.
 */
static const struct {
	const char *words;
	const char *text;
} sound[] = {
	{ "< #1 30 -10.25", "POINT (30 -10.25)" },
	{ "> #1001 1e16 0.1 -0", "POINT Z (1e+16 0.1 -0)" },
	{ "< #2001 1 nan 3", "POINT M (1 NaN 3)" },
	{ "< #3001 nan nan nan nan", "POINT ZM EMPTY" },
	{ "< #0xa0000001 #4326 1 2 3", "POINT Z (1 2 3)" },
	{ "< #2 #2 1 2 3 4", "LINESTRING (1 2, 3 4)" },
	{ "> #3 #2 #2 1 2 3 4 #1 5 6", "POLYGON ((1 2, 3 4), (5 6))" },
	{ "< #3 #0", "POLYGON EMPTY" },
	{ "< #4 #2 > #1 1 2 < #1 nan nan", "MULTIPOINT ((1 2), EMPTY)" },
	{ "< #1005 #1 < #1002 #1 1 2 3", "MULTILINESTRING Z ((1 2 3))" },
	{ "< #6 #2 < #3 #1 #1 1 2 < #3 #0", "MULTIPOLYGON (((1 2)), EMPTY)" },
	{ "< #7 #2 > #1 1 2 < #7 #0",
	  "GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION EMPTY)" },
};

static const struct {
	const char *words;
	int code;
	const char *message;
} unsound[] = {
	{ "#2 #0", -EBADMSG, "a geometry has the byte order 2" },
	{ "< #8 #0", -ENOTSUP, "the geometry type 8 is not supported" },
	{ "< #4001 1 2", -ENOTSUP, "the geometry type 4001 is not supported" },
	{ "< #1 1 2 3", -EBADMSG, "a geometry has 8 bytes left over" },
	{ "< #2 #0xffffffff 1 2", -EBADMSG, "a geometry is cut short" },
	{ "< #4 #1 < #2 #0", -EBADMSG,
	  "a MULTIPOINT has a member of another type" },
	{ "< #4 #1 < #1001 1 2 3", -EBADMSG,
	  "a MULTIPOINT has a member of another type" },
};

static void put_ordered(struct buffer *out, const void *number, size_t width,
			bool big_endian)
{
	for (size_t i = 0; i < width; i++)
		buffer_putc(
			out,
			((const char *)number)[big_endian ? width - 1 - i : i]);
}

static struct span assemble(struct buffer *out, const char *words)
{
	bool big_endian = false;

	for (struct span rest = span_of(words); rest.len;) {
		const char *word = span_split(&rest, ' ').data;

		if (*word == '<' || *word == '>') {
			big_endian = *word == '>';
			buffer_putc(out, big_endian ? 0 : 1);
		} else if (*word == '#') {
			uint32_t number = (uint32_t)strtoul(word + 1, NULL, 0);

			put_ordered(out, &number, sizeof(number), big_endian);
		} else {
			double number = strtod(word, NULL);

			put_ordered(out, &number, sizeof(number), big_endian);
		}
	}
	return buffer_span(out);
}

START_TEST(spells_a_geometry_and_refuses_any_part_of_it)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 }, out = { 0 };
	struct span wkb = assemble(&bytes, sound[_i].words);
	struct error err;

	ck_assert_int_eq(wkb_put_text(&out, wkb, &err), 0);
	ck_assert_str_eq(buffer_text(&out), sound[_i].text);
	while (wkb.len--)
		ck_assert_int_eq(wkb_put_text(&out, wkb, &err), -EBADMSG);
}
END_TEST

START_TEST(refuses_with_the_cause)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 }, out = { 0 };
	struct span wkb = assemble(&bytes, unsound[_i].words);
	struct error err;

	ck_assert_int_eq(wkb_put_text(&out, wkb, &err), unsound[_i].code);
	ck_assert_str_eq(err.message, unsound[_i].message);
}
END_TEST

START_TEST(limits_nesting)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 }, out = { 0 };
	struct error err;

	for (int i = 0; i <= LIMIT_DEPTH; i++)
		assemble(&bytes, "< #7 #1");
	ck_assert_int_eq(wkb_put_text(&out, assemble(&bytes, "< #7 #0"), &err),
			 -EFBIG);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("wkb");
	TCase *tests = tcase_create("text");

	tcase_add_loop_test(tests, spells_a_geometry_and_refuses_any_part_of_it,
			    0, COUNT_OF(sound));
	tcase_add_loop_test(tests, refuses_with_the_cause, 0,
			    COUNT_OF(unsound));
	tcase_add_test(tests, limits_nesting);
	suite_add_tcase(suite, tests);
	return suite;
}
