/* The examples of the ORC specification, and the edges that they leave out. */
#include "model/format/orc/runs.h"

#include "tests/unit/unit.h"

static struct error err;

static const struct sample {
	enum orc_run_kind kind;
	bool is_signed;
	struct span bytes;
	size_t count;
	int64_t values[20];
} samples[] = {
	{ ORC_RUNS_BYTES, false, SPAN("\xfe\x44\x45"), 2, { 0x44, 0x45 } },
	{ ORC_RUNS_BYTES, false, SPAN("\x01\x07"), 4, { 7, 7, 7, 7 } },
	{ ORC_RUNS_BITS, false, SPAN("\xff\x8c"), 8, { 1, 0, 0, 0, 1, 1 } },
	{ ORC_RUNS_V1, false, SPAN("\x01\xff\x64"), 4, { 100, 99, 98, 97 } },
	{ ORC_RUNS_V1, true, SPAN("\xfd\x01\x02\x81\x01"), 3, { -1, 1, -65 } },
	{ ORC_RUNS_V2,
	  false,
	  SPAN("\x08\x27\x10"),
	  3,
	  { 10000, 10000, 10000 } },
	{ ORC_RUNS_V2,
	  false,
	  SPAN("\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef"),
	  4,
	  { 23713, 43806, 57005, 48879 } },
	{ ORC_RUNS_V2,
	  true,
	  SPAN("\x7e\x00\xff\xff\xff\xff\xff\xff\xff\xff"),
	  1,
	  { INT64_MIN } },
	{ ORC_RUNS_V2,
	  false,
	  SPAN("\x8e\x13\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46"
	       "\x50\x5a\x64\x6e\x78\x82\x8c\x96\xa0\xaa\xb4\xbe\xfc\xe8"),
	  20,
	  { 2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090,
	    2100, 2110, 2120, 2130,    2140, 2150, 2160, 2170, 2180, 2190 } },
	/* A patched base has a sign bit, and is not in zigzag form. */
	{ ORC_RUNS_V2,
	  true,
	  SPAN("\x8e\x01\x03\x61\x85\x00\x01\x11"),
	  2,
	  { -5, 252 } },
	{ ORC_RUNS_V2,
	  false,
	  SPAN("\xc6\x09\x02\x02\x22\x42\x42\x46"),
	  10,
	  { 2, 3, 5, 7, 11, 13, 17, 19, 23, 29 } },
	{ ORC_RUNS_V2,
	  true,
	  SPAN("\xc6\x03\x02\x01\x25"),
	  4,
	  { 1, 0, -2, -7 } },
	{ ORC_RUNS_V2, true, SPAN("\xc0\x02\x01\x03"), 3, { -1, -3, -5 } },
};

/* Takes `count` values one at a time from the first `len` bytes. */
static int read_sample(const struct sample *sample, size_t len, size_t count)
{
	SCOPED(orc_source_release) struct orc_source source = { 0 };
	SCOPED(orc_runs_release)
	struct orc_runs runs = { { &source, { 0, len } },
				 sample->kind,
				 sample->is_signed };
	struct buffer bytes = { 0 };

	buffer_put(&bytes, sample->bytes);
	TRY(file_from_memory(&source.file, &bytes, &err));
	for (size_t i = 0; i < count; i++) {
		const void *value;

		TRY(orc_runs_take(&runs, 1, &value, &err));
		ck_assert_int_eq(sample->kind >= ORC_RUNS_V1 ?
					 *(const int64_t *)value :
					 *(const uint8_t *)value,
				 sample->values[i]);
	}
	return 0;
}

START_TEST(values)
{
	const struct sample *sample = &samples[_i];
	size_t len = sample->bytes.len;

	ck_assert_int_eq(read_sample(sample, len, sample->count), 0);
	ck_assert_int_eq(read_sample(sample, len, sample->count + 1), -EBADMSG);
}
END_TEST

START_TEST(every_cut_is_refused)
{
	for (size_t len = 0; len < samples[_i].bytes.len; len++) {
		ck_assert_int_eq(read_sample(&samples[_i], len, 1), -EBADMSG);
		ck_assert_str_eq(err.message,
				 "a stream ends before its values do");
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("orc_runs");
	TCase *all = tcase_create("all");

	tcase_add_loop_test(all, values, 0, COUNT_OF(samples));
	tcase_add_loop_test(all, every_cut_is_refused, 0, COUNT_OF(samples));
	suite_add_tcase(suite, all);
	return suite;
}
