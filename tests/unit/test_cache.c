/* The cache by itself, with a clock of the test's own. */
#include <unistd.h>

#include "model/base/parallel.h"
#include "tests/unit/unit.h"

/* Large enough that the cache's own overhead does not decide anything. */
#define UNIT_BYTES 10000

struct source {
	size_t bytes;
	int fails_with;
	bool bypass;
	atomic_int loads;
	atomic_int
		waiters_wanted; /* a load lasts until so many polls have come */
	int give_up_with;
};

static atomic_int destroyed;
static int64_t time_ms;

static int64_t read_time(void)
{
	return time_ms;
}

static void destroy(void *data)
{
	free(data);
	destroyed++;
}

static int load(void *context, struct cache_value *value)
{
	struct source *source = context;
	int serial = ++source->loads;

	while (source->waiters_wanted > 0)
		usleep(1000);
	if (source->fails_with)
		return source->fails_with;
	*value = (struct cache_value){ malloc(sizeof(int)), source->bytes,
				       destroy, source->bypass };
	*(int *)value->data = serial;
	return 0;
}

static int give_up(void *context)
{
	struct source *source = context;

	source->waiters_wanted--;
	return source->give_up_with;
}

static struct cache *new_cache(size_t units, int64_t expiry_ms)
{
	return cache_new((struct cache_settings){
		units * UNIT_BYTES + UNIT_BYTES / 2, expiry_ms, read_time });
}

static struct cache_entry *hold(struct cache *cache, uint64_t key,
				struct source *source)
{
	struct cache_entry *entry;

	ck_assert_int_eq(
		cache_get(cache, (struct cache_key){ key },
			  &(struct cache_loader){ load, give_up, source },
			  &entry),
		0);
	return entry;
}

static void use(struct cache *cache, uint64_t key, struct source *source)
{
	cache_release(hold(cache, key, source));
}

static bool has(struct cache *cache, uint64_t key)
{
	struct cache_entry *entry =
		cache_peek(cache, (struct cache_key){ key });

	cache_release(entry);
	return entry;
}

DEFINE_RELEASE(cache_end, struct cache, cache_free)

START_TEST(evicts_the_least_recently_used_by_bytes)
{
	SCOPED(cache_end) struct cache *cache = new_cache(3, 0);
	struct source small = { UNIT_BYTES }, large = { 2 * UNIT_BYTES };

	for (uint64_t key = 1; key <= 3; key++)
		use(cache, key, &small);
	use(cache, 1, &small);
	ck_assert_int_eq(small.loads, 3);
	use(cache, 4, &large);
	ck_assert(has(cache, 1) && !has(cache, 2) && !has(cache, 3) &&
		  has(cache, 4));
	ck_assert_int_eq(destroyed, 2);
	ck_assert_uint_eq(cache_stats(cache).evictions, 2);
	ck_assert_uint_eq(cache_stats(cache).misses, 4);
}
END_TEST

START_TEST(a_value_that_is_passed_by_goes_unless_it_is_wanted_again)
{
	SCOPED(cache_end) struct cache *cache = new_cache(3, 0);
	struct source source = { UNIT_BYTES };
	struct cache_entry *passed = hold(cache, 1, &source),
			   *wanted = hold(cache, 2, &source);

	cache_pass_by(passed);
	cache_pass_by(wanted);
	use(cache, 2, &source);
	cache_release(passed);
	cache_release(wanted);
	ck_assert(!has(cache, 1) && has(cache, 2));
	ck_assert_int_eq(destroyed, 1);
	ck_assert_uint_lt(cache_stats(cache).bytes, 2 * (size_t)UNIT_BYTES);
}
END_TEST

START_TEST(a_value_that_can_never_fit_pushes_nothing_out)
{
	SCOPED(cache_end) struct cache *cache = new_cache(3, 0);
	struct source small = { UNIT_BYTES }, huge = { 9 * UNIT_BYTES },
		      passing = { UNIT_BYTES, .bypass = true };

	use(cache, 1, &small);
	use(cache, 2, &huge);
	use(cache, 3, &passing);
	ck_assert(has(cache, 1) && !has(cache, 2) && !has(cache, 3));
	ck_assert_int_eq(destroyed, 2);
}
END_TEST

START_TEST(expires_from_the_last_use)
{
	SCOPED(cache_end) struct cache *cache = new_cache(3, 100);
	SCOPED(cache_end) struct cache *lasting = new_cache(3, INT64_MAX);
	struct source source = { UNIT_BYTES };

	time_ms = 1000;
	use(cache, 1, &source);
	use(lasting, 1, &source);
	for (time_ms = 1099; time_ms < 1300; time_ms += 99)
		ck_assert(has(cache, 1));
	time_ms += 1;
	cache_expire(cache);
	ck_assert_int_eq(destroyed, 1);
	ck_assert(!has(cache, 1) && has(lasting, 1));
}
END_TEST

START_TEST(a_held_value_outlives_eviction_and_invalidation)
{
	SCOPED(cache_end) struct cache *cache = new_cache(1, 0);
	struct source source = { UNIT_BYTES };
	struct cache_entry *first = hold(cache, 1, &source), *again;

	use(cache, 2, &source);
	again = hold(cache, 1, &source);
	ck_assert_ptr_eq(again, first);
	cache_release(again);

	cache_invalidate(cache, (struct cache_key){ 1 });
	again = hold(cache, 1, &source);
	ck_assert_int_eq(*(int *)cache_data(first), 1);
	ck_assert_int_eq(*(int *)cache_data(again), 3);
	cache_invalidate_all(cache);
	ck_assert_uint_eq(cache_stats(cache).bytes, 0);
	ck_assert_int_eq(destroyed, 1);
	cache_release(first);
	cache_release(again);
	ck_assert_int_eq(destroyed, 3);
}
END_TEST

START_TEST(invalidates_one_or_all)
{
	SCOPED(cache_end) struct cache *cache = new_cache(1000, 0);
	struct source source = { 1 };

	for (uint64_t key = 0; key < 500; key++)
		use(cache, key, &source);
	cache_invalidate(cache, (struct cache_key){ 7 });
	cache_invalidate(cache, (struct cache_key){ 8, 1 });
	for (uint64_t key = 0; key < 500; key++)
		ck_assert(has(cache, key) == (key != 7));
	cache_invalidate_all(cache);
	ck_assert_int_eq(destroyed, 500);
}
END_TEST

START_TEST(keeps_no_failure)
{
	SCOPED(cache_end) struct cache *cache = new_cache(1, 0);
	struct source source = { UNIT_BYTES, -EBADMSG };
	struct cache_entry *entry;

	ck_assert_int_eq(
		cache_get(cache, (struct cache_key){ 1 },
			  &(struct cache_loader){ load, NULL, &source },
			  &entry),
		-EBADMSG);
	ck_assert_uint_eq(cache_stats(cache).entries, 0);
	source.fails_with = 0;
	use(cache, 1, &source);
	ck_assert_int_eq(source.loads, 2);
}
END_TEST

struct crowd {
	struct cache *cache;
	struct source source;
	struct cache_entry *entries[8];
};

static int join_crowd(void *context, size_t index, struct error *err)
{
	struct crowd *crowd = context;
	int rc = cache_get(
		crowd->cache, (struct cache_key){ 1 },
		&(struct cache_loader){ load, give_up, &crowd->source },
		&crowd->entries[index]);

	(void)err;
	return rc == crowd->source.give_up_with ? 0 : rc;
}

START_TEST(concurrent_misses_load_once)
{
	struct crowd crowd = { new_cache(1, 0),
			       { UNIT_BYTES, .waiters_wanted = 14 } };
	struct error err = { "" };

	ASSERT_OK(parallel_for(8, 8, join_crowd, &crowd, &err), err);
	ck_assert_int_eq(crowd.source.loads, 1);
	for (size_t i = 8; i-- > 0;) {
		ck_assert_ptr_eq(crowd.entries[i], crowd.entries[0]);
		cache_release(crowd.entries[i]);
	}
	cache_free(crowd.cache);
}
END_TEST

START_TEST(a_waiter_can_give_up)
{
	struct crowd crowd = { new_cache(1, 0),
			       { UNIT_BYTES, .waiters_wanted = 1,
				 .give_up_with = -EINTR } };
	struct error err = { "" };

	ASSERT_OK(parallel_for(2, 2, join_crowd, &crowd, &err), err);
	ck_assert(!crowd.entries[0] != !crowd.entries[1]);
	cache_release(crowd.entries[0] ? crowd.entries[0] : crowd.entries[1]);
	cache_free(crowd.cache);
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"cache",
		(const TTest *[]){
			evicts_the_least_recently_used_by_bytes,
			a_value_that_can_never_fit_pushes_nothing_out,
			a_value_that_is_passed_by_goes_unless_it_is_wanted_again,
			expires_from_the_last_use,
			a_held_value_outlives_eviction_and_invalidation,
			invalidates_one_or_all, keeps_no_failure,
			concurrent_misses_load_once, a_waiter_can_give_up,
			NULL });
}
