/* The JSON scanner, and its window over a large file. */
#include "model/base/jwrite.h"
#include "model/format/jstream.h"
#include "tests/unit/unit.h"

static bool is_valid(struct span text)
{
	return jscan_value(text.data, text.data + text.len) ==
	       text.data + text.len;
}

START_TEST(accepts_json_and_no_prefix_of_it)
{
	const struct span text = SPAN("{ \"a\" : "
				      "[-0.5e+3,true,false,null,{},[]],"
				      "\"\\u00e9\\n\":\"gr\xc3\xb6\xc3\x9f"
				      "e, a string of over sixteen bytes\"}");

	ck_assert(is_valid(text));
	for (size_t len = 0; len < text.len; len++)
		ck_assert(!is_valid((struct span){ text.data, len }));
}
END_TEST

START_TEST(refuses_what_is_not_json)
{
	static const char *const cases[] = {
		"[1,]",	    "{\"a\":1,}",   "{a:1}",
		"[01]",	    "[1.]",	    "[1e]",
		"[-]",	    "[+1]",	    "[1 2]",
		"[1}",	    "{\"a\" 1}",    "[nul]",
		"\"\\x\"",  "\"\\u12g4\"",  "\"\t\"",
		"\"\xff\"", "\"\xc0\x80\"", "\"\xed\xa0\x80\"",
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		ck_assert_msg(!is_valid(span_of(cases[i])), "%s", cases[i]);
}
END_TEST

START_TEST(gives_members_text_and_large_numbers)
{
	SCOPED(buffer_release) struct buffer out = { 0 };
	const struct span json =
		SPAN("{\"x\":{\"id\":1},\"id\":9876543210123456789,\"no\":null,"
		     "\"s\":\"\\ud83d\\ude00\\/\\ud800!\"}");
	int128_t id;

	ck_assert(jscan_int128(jscan_get(json, "id"), &id) &&
		  id == 9876543210123456789U);
	ck_assert_int_eq(jscan_int64_or(jscan_get(json, "id"), -1), -1);
	ck_assert_uint_eq(jscan_get(json, "no").len, 0);
	jscan_put_text(&out, jscan_get(json, "s"));
	ck_assert_str_eq(buffer_text(&out), "\xf0\x9f\x98\x80/\xef\xbf\xbd!");
	out.len = 0;
	jwrite_copy(&(struct jwrite){ &out }, NULL,
		    SPAN("{\"a\" :[ 1 , [ ] ] }"));
	ck_assert_str_eq(buffer_text(&out),
			 "{\n  \"a\": [\n    1,\n    []\n  ]\n}\n");
}
END_TEST

/* Each shift puts the window's edge at another byte of a number. */
START_TEST(streams_values_across_the_window)
{
	for (size_t shift = 0; shift < 8; shift++) {
		SCOPED(file_release) struct file *file = NULL;
		SCOPED(jstream_release) struct jstream in = { 0 };
		struct buffer text = { 0 };
		struct span item;
		struct error err;
		size_t count = 0, right = 0;

		buffer_repeat(&text, ' ', shift);
		for (int i = 0; i < 50000; i++)
			buffer_puts(&text, i ? ",1.5e+10" : "[1.5e+10");
		buffer_puts(&text, "]\n");
		ASSERT_OK(file_from_memory(&file, &text, &err), err);
		in.file = file;
		ASSERT_OK(jstream_expect(&in, SPAN("["), &err), err);
		for (; jstream_more(&in, SPAN("]"), count, &err) > 0 &&
		       jstream_value(&in, NULL, 0, &item, &err) == 0;
		     count++)
			right += span_is(item, "1.5e+10");
		ck_assert_uint_eq(right, 50000);
		ASSERT_OK(jstream_finish(&in, &err), err);
	}
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"json",
		(const TTest *[]){ accepts_json_and_no_prefix_of_it,
				   refuses_what_is_not_json,
				   gives_members_text_and_large_numbers,
				   streams_values_across_the_window, NULL });
}
