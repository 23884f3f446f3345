#include "model/base/limits.h"
#include "tests/unit/unit.h"
#include "tests/unit/unshredded.h"

#define BYTES(literal)                       \
	{                                    \
		literal, sizeof(literal) - 1 \
	}
#define NAMES          \
	"\1\3\0\1\2\3" \
	"b\"a"

static const struct {
	struct span value;
	const char *json;
} sound[] = {
	{ BYTES("\0"), "null" },
	{ BYTES("\4"), "true" },
	{ BYTES("\x08"), "false" },
	{ BYTES("\x0c\x80"), "-128" },
	{ BYTES("\x10\xff\x7f"), "32767" },
	{ BYTES("\x14\xfe\xff\xff\xff"), "-2" },
	{ BYTES("\x18\0\0\0\0\0\0\0\x80"), "-9223372036854775808" },
	{ BYTES("\x1c\0\0\0\0\0\0\xf8\x3f"), "1.5" },
	{ BYTES("\x1c\0\0\0\0\0\0\xf8\x7f"), "\"NaN\"" },
	{ BYTES("\x20\2\xfb\xff\xff\xff"), "\"-0.05\"" },
	{ BYTES("\x24\0\0\0\0\0\1\0\0\0"), "\"4294967296\"" },
	{ BYTES("\x28\1\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"),
	  "\"1844674407370955161.6\"" },
	{ BYTES("\x2c\xff\xff\xff\xff"), "\"1969-12-31\"" },
	{ BYTES("\x30\1\0\0\0\0\0\0\0"),
	  "\"1970-01-01T00:00:00.000001+00:00\"" },
	{ BYTES("\x34\1\0\0\0\0\0\0\0"), "\"1970-01-01T00:00:00.000001\"" },
	{ BYTES("\x38\xcd\xcc\xcc\x3d"), "0.1" },
	{ BYTES("\x3c\2\0\0\0\xab\xcd"), "\"abcd\"" },
	{ BYTES("\x40\2\0\0\0x\n"), "\"x\\n\"" },
	{ BYTES("\x44\1\0\0\0\0\0\0\0"), "\"00:00:00.000001\"" },
	{ BYTES("\x48\1\0\0\0\0\0\0\0"),
	  "\"1970-01-01T00:00:00.000000001+00:00\"" },
	{ BYTES("\x4c\1\0\0\0\0\0\0\0"), "\"1970-01-01T00:00:00.000000001\"" },
	{ BYTES("\x50ghijklmnopqrstuv"),
	  "\"6768696a-6b6c-6d6e-6f70-717273747576\"" },
	{ BYTES("\x09hi"), "\"hi\"" },
	{ BYTES("\3\0\0"), "[]" },
	{ BYTES("\2\0\0"), "{}" },
	/* A count of four bytes, and offsets of three. */
	{ BYTES("\x1b\1\0\0\0\0\0\0\1\0\0\4"), "[true]" },
	/* A count of four bytes, and ids and offsets of two. */
	{ BYTES("\x56\1\0\0\0\1\0\0\0\1\0\4"), "{\"\\\"\":true}" },
	/* Neither the names nor the values are in order. */
	{ BYTES("\2\2\0\2\1\0\2\4\x08"), "{\"a\":true,\"b\":false}" },
};

static const struct {
	struct span metadata, value;
	int code;
	const char *message;
} unsound[] = {
	{ BYTES(""), BYTES("\0"), -EBADMSG, "metadata is cut short" },
	{ BYTES("\1\1\0\2a"), BYTES("\0"), -EBADMSG, "metadata is cut short" },
	{ BYTES("\2\0\0"), BYTES("\0"), -ENOTSUP, "version 2" },
	{ BYTES("\1\2\0\5\1a"), BYTES("\2\1\0\0\1\0"), -EBADMSG,
	  "wrong offset" },
	{ BYTES(NAMES), BYTES("\x54"), -ENOTSUP, "type 21" },
	{ BYTES(NAMES), BYTES("\x20\x27\0\0\0\0"), -EBADMSG, "scale 39" },
	{ BYTES(NAMES), BYTES("\x44\0\0\0\0\0\0\0\1"), -EBADMSG,
	  "out of range" },
	{ BYTES(NAMES), BYTES("\2\1\3\0\1\0"), -EBADMSG, "name 3 of 3" },
	{ BYTES(NAMES), BYTES("\2\2\1\1\0\1\2\0\0"), -EBADMSG, "two members" },
	{ BYTES(NAMES), BYTES("\3\2\0\0\1\4"), -EBADMSG, "overlap" },
	{ BYTES(NAMES), BYTES("\3\1\7\1\4"), -EBADMSG, "cut short" },
	{ BYTES(NAMES), BYTES("\x1f\xff\xff\xff\xff"), -EBADMSG, "cut short" },
};

START_TEST(spells_a_value_and_refuses_any_part_of_it)
{
	SCOPED(buffer_release) struct buffer out = { 0 };
	struct span value = sound[_i].value;
	struct error err;

	ck_assert_int_eq(unshredded_put_json(&out, SPAN(NAMES), value, &err),
			 0);
	ck_assert_str_eq(buffer_text(&out), sound[_i].json);
	while (value.len--)
		ck_assert_int_eq(
			unshredded_put_json(&out, SPAN(NAMES), value, &err),
			-EBADMSG);
}
END_TEST

START_TEST(refuses_with_the_cause)
{
	SCOPED(buffer_release) struct buffer out = { 0 };
	struct error err;

	ck_assert_int_eq(unshredded_put_json(&out, unsound[_i].metadata,
					     unsound[_i].value, &err),
			 unsound[_i].code);
	ck_assert_msg(strstr(err.message, unsound[_i].message), "%s",
		      err.message);
}
END_TEST

static int put_nested_arrays(size_t depth)
{
	SCOPED(buffer_release) struct buffer value = { 0 }, out = { 0 };
	struct error err;

	for (; depth; depth--) {
		uint16_t inner_bytes = (uint16_t)(6 * (depth - 1) + 1);

		buffer_put(&value, SPAN("\7\1\0\0"));
		buffer_append(&value, &inner_bytes, sizeof(inner_bytes));
	}
	buffer_putc(&value, 0);
	return unshredded_put_json(&out, SPAN(NAMES), buffer_span(&value),
				   &err);
}

START_TEST(limits_nesting)
{
	ck_assert_int_eq(put_nested_arrays(LIMIT_DEPTH), 0);
	ck_assert_int_eq(put_nested_arrays(LIMIT_DEPTH + 1), -EFBIG);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("variant");
	TCase *tests = tcase_create("json");

	tcase_add_loop_test(tests, spells_a_value_and_refuses_any_part_of_it, 0,
			    COUNT_OF(sound));
	tcase_add_loop_test(tests, refuses_with_the_cause, 0,
			    COUNT_OF(unsound));
	tcase_add_test(tests, limits_nesting);
	suite_add_tcase(suite, tests);
	return suite;
}
