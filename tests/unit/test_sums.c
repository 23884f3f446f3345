#include <float.h>

#include "model/base/exact_sum.h"
#include "tests/unit/unit.h"

static struct error err;

static void add_real(struct short_sum *sum, double real, int sign,
		     struct arena *arena)
{
	struct exact_sum term = { 0 };

	exact_sum_add_real(&term, real);
	ASSERT_OK(
		short_sum_add(sum, exact_sum_shorten(&term), sign, arena, &err),
		err);
}

/* One commit can add more rows than limbs could take without carrying. */
START_TEST(short_sum_takes_billions_of_terms)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	SCOPED(buffer_release) struct buffer text = { 0 };
	const int sign = _i ? -1 : 1;
	struct exact_sum batch = { 0 }, total = { 0 };
	struct short_sum sum = { 0 };

	for (int i = 0; i < 10000000; i++)
		exact_sum_add_integer(&batch, UINT32_MAX);
	for (int i = 0; i < 1000; i++)
		ck_assert(!short_sum_add(&sum, exact_sum_shorten(&batch), sign,
					 &arena, &err));
	exact_sum_add_short(&total, sum);
	exact_sum_put_decimal(&text, total, 0);
	ck_assert_str_eq(buffer_text(&text),
			 _i ? "-42949672950000000000" : "42949672950000000000");
	ck_assert_uint_eq(sum.count, 2);
}
END_TEST

START_TEST(short_sum_widens_either_way)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	const double far[] = { DBL_MAX, DBL_TRUE_MIN, -1e100, -1e-100 };
	struct exact_sum total = { 0 };
	struct short_sum sum = { 0 };

	add_real(&sum, -0.1, 1, &arena);
	for (size_t i = 0; i < 2 * COUNT_OF(far); i++)
		add_real(&sum, far[(i + (size_t)_i) % COUNT_OF(far)],
			 i < COUNT_OF(far) ? 1 : -1, &arena);
	exact_sum_add_short(&total, sum);
	ck_assert(exact_sum_real(total) == -0.1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sums");
	TCase *all = tcase_create("all");

	tcase_add_loop_test(all, short_sum_takes_billions_of_terms, 0, 2);
	tcase_add_loop_test(all, short_sum_widens_either_way, 0, 4);
	suite_add_tcase(suite, all);
	return suite;
}
