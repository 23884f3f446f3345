#include "model/format/orc/lzo.h"

#include "model/base/buffer.h"
#include "tests/unit/unit.h"

#define END "\x11\0\0"

static struct error err;

/* Into memory of the exact size, so that the sanitizer sees any overrun. */
static int unpack(struct span in, size_t capacity, struct span expected)
{
	SCOPED(string_release) char *out = malloc(capacity);
	size_t len;

	TRY(lzo_unpack(in, out, capacity, &len, &err));
	ck_assert(span_equal((struct span){ out, len }, expected));
	return 0;
}

static const struct {
	struct span packed, plain;
} samples[] = {
	{ SPAN("\x14xyz" END), SPAN("xyz") },
	{ SPAN("\x01wxyz" END), SPAN("wxyz") },
	{ SPAN("\0\x01stuvwxyzstuvwxyzstu" END), SPAN("stuvwxyzstuvwxyzstu") },
	/* A near match that overlaps itself, and one literal after it. */
	{ SPAN("\x13xy\xe5\0z" END), SPAN("xyxyxyxyxyz") },
	/* After 1 to 3 literals, a low code is a match of two bytes. */
	{ SPAN("\x14xyz\x08\0" END), SPAN("xyzxy") },
	/* A middle match, then a run of literals. */
	{ SPAN("\x12z\x23\0\0\x01wxyz" END), SPAN("zzzzzzwxyz") },
	{ SPAN("\x12x" END "\x12y" END), SPAN("xy") },
};

START_TEST(instructions)
{
	struct span plain = samples[_i].plain;

	ck_assert_int_eq(unpack(samples[_i].packed, plain.len, plain), 0);
	ck_assert_int_eq(unpack(samples[_i].packed, plain.len - 1, plain),
			 -ENOSPC);
	ck_assert_str_eq(err.message, "LZO data is longer than recorded");
}
END_TEST

START_TEST(every_cut_is_refused)
{
	struct span packed = samples[_i].packed;

	while (--packed.len)
		ck_assert_int_eq(unpack(packed, 100, SPAN("")), -EBADMSG);
	ck_assert_str_eq(err.message, "LZO data is corrupt or cut short");
}
END_TEST

/* Each follows "xyz", a run of `run` more z and "stuv", and copies "xyz". */
static const struct {
	size_t run;
	struct span match;
} distant[] = {
	{ 2042, SPAN("\0\0") },		 /* 2049 back: a low code */
	{ 16377, SPAN("\x21\xfc\xff") }, /* 16384 */
	{ 16378, SPAN("\x11\x04\0") },	 /* 16385 */
	{ 32761, SPAN("\x19\0\0") },	 /* 32768 */
	{ 49144, SPAN("\x19\xfc\xff") }, /* 49151 */
};

START_TEST(distances)
{
	SCOPED(buffer_release) struct buffer packed = { 0 };
	SCOPED(buffer_release) struct buffer plain = { 0 };
	size_t extra = distant[_i].run - 34;

	buffer_put(&packed, SPAN("\x14xyz\x20"));
	buffer_repeat(&packed, 0, extra / 255);
	buffer_putc(&packed, (char)(extra % 255 + 1));
	buffer_put(&packed, SPAN("\0\0\x01stuv"));
	buffer_put(&packed, distant[_i].match);
	buffer_put(&packed, SPAN(END));
	buffer_puts(&plain, "xyz");
	buffer_repeat(&plain, 'z', distant[_i].run);
	buffer_puts(&plain, "stuvxyz");
	ck_assert_int_eq(
		unpack(buffer_span(&packed), plain.len, buffer_span(&plain)),
		0);
}
END_TEST

START_TEST(a_match_before_the_start)
{
	ck_assert_int_eq(unpack(SPAN("\x12x\x44\0" END), 100, SPAN("")),
			 -EBADMSG);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("lzo");
	TCase *all = tcase_create("all");

	tcase_add_loop_test(all, instructions, 0, COUNT_OF(samples));
	/* The last sample has a whole block for a prefix. */
	tcase_add_loop_test(all, every_cut_is_refused, 0,
			    COUNT_OF(samples) - 1);
	tcase_add_loop_test(all, distances, 0, COUNT_OF(distant));
	tcase_add_test(all, a_match_before_the_start);
	suite_add_tcase(suite, all);
	return suite;
}
