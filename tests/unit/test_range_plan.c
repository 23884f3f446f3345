/* Reading ahead, over a remote file whose words hold their own offsets. */
#include "model/base/budget.h"
#include "model/base/hash.h"
#include "model/io/remote/range_plan.h"
#include "model/io/remote/readahead.h"
#include "tests/unit/unit.h"

#define WORD sizeof(uint64_t)
#define FILE_BYTES (256 * MIB)
#define PAGE_BYTES (64 * KIB)

struct fake {
	struct remote remote;
	struct file file;
	atomic_size_t requests;
	atomic_size_t bytes;
	atomic_bool broken;
};

static int read_fake(struct remote *remote, uint64_t offset, size_t len,
		     char *out, const struct progress *progress,
		     struct error *err)
{
	struct fake *fake = (struct fake *)remote;

	fake->requests++;
	fake->bytes += len;
	if (fake->broken)
		return error_set(err, -EIO, "broken");
	for (size_t done = 0, part; done < len; done += part) {
		uint64_t skip = (offset + done) % WORD;
		uint64_t word = offset + done - skip;

		part = MIN(WORD - skip, len - done);
		memcpy(out + done, (char *)&word + skip, part);
	}
	if (progress)
		progress->report(progress->context, len / 2);
	return 0;
}

#define FAKE                                                    \
	{                                                       \
		{ read_fake },                                  \
		{                                               \
			.refs = 1, .size = FILE_BYTES, .fd = -1 \
		}                                               \
	}

static struct file *open_plan(struct fake *fake,
			      const struct file_range *ranges, size_t count)
{
	struct file *plan;
	struct error err;

	budget_set(256 * MIB, 1);
	ck_assert_int_eq(range_plan_new(&plan, &fake->file, &fake->remote,
					ranges, count, &err),
			 0);
	return plan;
}

static void check_read(struct file *plan, uint64_t offset, size_t len)
{
	SCOPED(buffer_release) struct buffer got = { 0 };
	const uint64_t *words;
	struct error err;
	size_t right = 0;

	ck_assert_int_eq(file_read_append(plan, offset, len, &got, &err), 0);
	words = buffer_items(&got);
	while (right < len / WORD && words[right] == offset + right * WORD)
		right++;
	ck_assert_uint_eq(right, len / WORD);
}

START_TEST(neighbours_within_the_budget_are_one_request)
{
	const struct file_range ranges[] = { { 10 * MIB + KIB, 15 * MIB },
					     { 0, 10 * MIB },
					     { 5 * MIB, KIB },
					     { 100 * MIB, MIB },
					     { FILE_BYTES + WORD, MIB } };
	struct fake fake = FAKE;
	struct file *plan = open_plan(&fake, ranges, COUNT_OF(ranges));

	for (size_t i = 0; i < 4; i++)
		check_read(plan, ranges[i].offset, ranges[i].len);
	file_unref(plan);
	ck_assert_uint_eq(fake.requests, 2);
	ck_assert_uint_eq(fake.bytes, 26 * MIB + KIB);
}
END_TEST

START_TEST(long_columns_are_fetched_once_and_within_the_budget)
{
	const struct file_range ranges[] = { { 0, 32 * MIB },
					     { 32 * MIB, 16 * MIB },
					     { 48 * MIB, 64 * KIB },
					     { 48 * MIB + 64 * KIB,
					       64 * KIB } };
	const size_t steps = 256;
	struct fake fake = FAKE;
	struct file *plan = open_plan(&fake, ranges, COUNT_OF(ranges));
	size_t used = 0;

	for (size_t step = 0; step < steps; step++) {
		for (size_t i = 0; i < COUNT_OF(ranges); i++) {
			size_t len = ranges[i].len / steps;

			check_read(plan, ranges[i].offset + step * len, len);
			used += len;
		}
		ck_assert_uint_le(fake.bytes, used + RANGE_PLAN_BUDGET_BYTES);
	}
	file_unref(plan);
	ck_assert_uint_eq(fake.bytes, used);
	ck_assert_uint_eq(fake.requests, 5 + 5 + 1);
}
END_TEST

START_TEST(any_read_gives_the_right_bytes)
{
	uint64_t seed = (uint64_t)_i << 32, offset = 0;
	struct file_range ranges[40];
	struct fake fake = FAKE;
	struct file *plan;

	for (size_t i = 0; i < COUNT_OF(ranges); i++) {
		ranges[i].offset = hash_number(seed++) % (8 * MIB) * WORD;
		ranges[i].len = hash_number(seed++) % (PAGE_BYTES << _i) * WORD;
	}
	plan = open_plan(&fake, ranges, COUNT_OF(ranges));
	for (size_t i = 0; i < 100; i++) {
		size_t len = hash_number(seed++) % (PAGE_BYTES >> i % 8) * WORD;

		if (i % 5 == 0)
			offset = hash_number(seed++) % (8 * MIB) * WORD;
		check_read(plan, offset, len);
		offset += len;
	}
	file_unref(plan);
	ck_assert_uint_eq(fake.file.refs, 1);
}
END_TEST

START_TEST(a_read_may_be_longer_than_the_window)
{
	struct fake fake = FAKE;
	struct readahead ahead = { &fake.remote, 0, MIB, KIB, KIB };
	uint64_t words[KIB];
	struct error err;

	for (uint64_t offset = 0; offset <= sizeof(words);
	     offset += sizeof(words)) {
		ASSERT_OK(readahead_read(&ahead, offset, sizeof(words),
					 (char *)words, &err),
			  err);
		for (size_t i = 0; i < COUNT_OF(words); i++)
			ck_assert_uint_eq(words[i], offset + i * WORD);
	}
	readahead_clear(&ahead);
}
END_TEST

START_TEST(a_failure_is_not_kept)
{
	struct fake fake = FAKE;
	struct file *plan;
	struct error err;
	uint64_t word;

	fake.broken = true;
	plan = open_plan(&fake, &(struct file_range){ 0, MIB }, 1);
	ck_assert_int_eq(file_read(plan, 0, WORD, &word, &err), -EIO);
	ck_assert_str_eq(err.message, "broken");
	fake.broken = false;
	check_read(plan, 0, MIB);
	file_unref(plan);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("range_plan");
	TCase *tests = tcase_create("reads");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, neighbours_within_the_budget_are_one_request);
	tcase_add_test(tests,
		       long_columns_are_fetched_once_and_within_the_budget);
	tcase_add_loop_test(tests, any_read_gives_the_right_bytes, 0, 4);
	tcase_add_test(tests, a_read_may_be_longer_than_the_window);
	tcase_add_test(tests, a_failure_is_not_kept);
	suite_add_tcase(suite, tests);
	return suite;
}
