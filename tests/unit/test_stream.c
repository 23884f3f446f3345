/* Streamed files: the same bytes at any offset, from any number of threads. */
#include "fs/tree/content.h"
#include "model/base/cancel.h"
#include "model/base/idler.h"
#include "model/base/parallel.h"
#include "model/base/stats.h"
#include "tests/unit/unit.h"

#define ROWS 180000

struct fixture {
	struct opened opened;
	struct node *node;
	struct content *content;
	struct buffer right;
};

static void fixture_init(struct fixture *f, const char *options)
{
	struct error err;

	for (int i = 0; i < ROWS; i++)
		buffer_printf(&f->right, "{\"id\":%d,\"name\":\"name %d\"}\n",
			      i, i);
	ASSERT_OK(opened_init(&f->opened, unit_fixture("streamed"), options,
			      &err),
		  err);
	ASSERT_OK(tree_resolve(&f->opened.tree, "current/rows.jsonl", &f->node,
			       &err),
		  err);
	ASSERT_OK(content_open(&f->content, f->node, &err), err);
	ck_assert(f->node->size == SIZE_UNKNOWN);
}

static void fixture_release(struct fixture *f)
{
	content_close(f->content);
	node_unref(f->node);
	opened_release(&f->opened);
	buffer_release(&f->right);
}

static int check_read(const struct fixture *f, struct content *content,
		      size_t offset, size_t len, struct error *err)
{
	SCOPED(buffer_release) struct buffer got = { 0 };
	struct span right =
		span_after(buffer_span(&f->right), MIN(offset, f->right.len));

	right.len = MIN(right.len, len);
	TRY(content->read(content, offset, len,
			  &(struct content_sink){ unit_collect, &got }, err));
	return span_equal(buffer_span(&got), right) ?
		       0 :
		       error_damaged(err, "wrong bytes at %zu", offset);
}

/* Even threads share one open file, and odd ones have their own. */
static int read_at_random(void *context, size_t index, struct error *err)
{
	SCOPED(content_release) struct content *own = NULL;
	struct fixture *f = context;

	TRY(content_open(&own, f->node, err));
	for (uint64_t i = 0; i < 6; i++) {
		uint64_t random = hash_number(index * 100 + i);

		TRY(check_read(f, index % 2 ? own : f->content,
			       random % (f->right.len + 9000), random >> 46,
			       err));
	}
	return 0;
}

START_TEST(reads_anywhere_with_any_settings)
{
	static const char *const settings[] = { "threads=1", "threads=8",
						"threads=3,memory=0" };

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		SCOPED(fixture_release) struct fixture f = { 0 };
		struct error err;

		fixture_init(&f, settings[i]);
		ASSERT_OK(parallel_for(4, 4, read_at_random, &f, &err), err);
		ASSERT_OK(content_measure(f.node, EFFORT_ANY, &err), err);
		ck_assert_uint_eq(f.node->size, f.right.len);
	}
}
END_TEST

START_TEST(reads_backwards_without_starting_over_each_time)
{
	SCOPED(fixture_release) struct fixture f = { 0 };
	struct error err;

	fixture_init(&f, "threads=1");
	for (size_t end = f.right.len; end; end -= MIN(end, 8 * KIB))
		ASSERT_OK(check_read(&f, f.content, end - MIN(end, 8 * KIB),
				     8 * KIB, &err),
			  err);
	ck_assert_int_lt(stats_get(COUNT_ROWS_RENDERED), 3 * ROWS);
}
END_TEST

START_TEST(a_neighbour_is_sized_by_its_change)
{
	SCOPED(fixture_release) struct fixture f = { 0 };
	SCOPED(node_release) struct node *parent = NULL;
	struct error err;

	fixture_init(&f, "");
	ASSERT_OK(tree_resolve(&f.opened.tree, "current/parent/rows.jsonl",
			       &parent, &err),
		  err);
	ASSERT_OK(content_measure(parent, EFFORT_ANY, &err), err);
	ASSERT_OK(content_measure(f.node, EFFORT_ANY, &err), err);
	ck_assert_uint_eq(f.node->size, f.right.len);
	ck_assert_int_eq(stats_get(COUNT_ROWS_RENDERED), ROWS);
	ASSERT_OK(check_read(&f, f.content, f.right.len / 3, KIB, &err), err);
}
END_TEST

START_TEST(an_interrupted_read_frees_its_work_and_can_be_repeated)
{
	SCOPED(fixture_release) struct fixture f = { 0 };
	struct cancel token = { .requested = true };
	struct error err;

	fixture_init(&f, "");
	ASSERT_OK(check_read(&f, f.content, 0, MIB, &err), err);
	ck_assert_int_eq(stats_get(COUNT_OPEN_SCANS), 1);
	cancel_adopt(&token);
	ASSERT_FAILS(check_read(&f, f.content, 4 * MIB, KIB, &err), err, -EINTR,
		     "interrupted");
	cancel_adopt(NULL);
	ck_assert_int_eq(stats_get(COUNT_OPEN_SCANS), 0);
	ASSERT_OK(check_read(&f, f.content, 4 * MIB, KIB, &err), err);
}
END_TEST

START_TEST(a_reader_that_rests_at_every_step_gets_the_same_bytes)
{
	SCOPED(fixture_release) struct fixture f = { 0 };
	struct error err;

	fixture_init(&f, "threads=1");
	for (size_t at = 0; at < f.right.len; at += 400 * KIB) {
		ASSERT_OK(check_read(&f, f.content, at, 400 * KIB, &err), err);
		ck_assert(idler_sweep(INT64_MAX));
		ck_assert(!idler_sweep(INT64_MAX));
	}
	ck_assert_uint_eq(f.node->size, f.right.len);
	ck_assert_int_eq(stats_get(COUNT_ROWS_RENDERED), ROWS);
}
END_TEST

static int read_or_sweep(void *context, size_t index, struct error *err)
{
	if (index % 2)
		return read_at_random(context, index / 2, err);
	for (int i = 0; i < 50; i++) {
		idler_sweep(INT64_MAX);
		TRY(cancel_sleep(10, err));
	}
	return 0;
}

START_TEST(resting_races_with_reading_and_closing)
{
	struct fixture f = { 0 };
	struct error err;

	fixture_init(&f, "threads=2");
	ASSERT_OK(parallel_for(4, 4, read_or_sweep, &f, &err), err);
	fixture_release(&f);
	for (enum resource resource = 0; resource < RESOURCE_KINDS;
	     resource++) {
		ck_assert_uint_eq(budget_used(resource), 0);
		ck_assert_uint_eq(budget_share(resource),
				  budget_limit(resource));
	}
}
END_TEST

static int give_magic(struct feed *feed, struct feed_chunk *chunk,
		      struct error *err)
{
	(void)feed;
	if (chunk->text.len)
		return 0;
	buffer_puts(&chunk->text, "PAR1");
	TRY(buffer_check(&chunk->text, err));
	return 1;
}

static void leave_feed(struct feed *feed)
{
	(void)feed;
}

static int open_magic(struct feed **out, const struct feed_request *request,
		      struct error *err)
{
	static struct feed feed = { give_magic, leave_feed };

	(void)request;
	(void)err;
	*out = &feed;
	return 0;
}

static bool is_never_cheap(const struct subject *subject)
{
	(void)subject;
	return false;
}

START_TEST(a_file_need_not_end_in_a_newline)
{
	static const struct report reports[] = {
		{ .open = open_magic },
		{ .open = open_magic, .is_cheap = is_never_cheap },
	};

	for (size_t i = 0; i < COUNT_OF(reports); i++) {
		SCOPED(fixture_release) struct fixture f = { 0 };
		struct error err;
		char last;

		ASSERT_OK(opened_init(&f.opened, unit_fixture("streamed"), "",
				      &err),
			  err);
		/* The second node learns what the first has left in the cache.
		 */
		for (int look = 0; look < 2; look++) {
			SCOPED(node_release) struct node *node = NULL;

			ASSERT_OK(tree_resolve(&f.opened.tree, "rows.csv",
					       &node, &err),
				  err);
			node->report = &reports[i];
			ASSERT_OK(content_measure(node, EFFORT_ANY, &err), err);
			ASSERT_OK(content_last_byte(node, &last, &err), err);
			ck_assert_uint_eq(node->size, 4);
			ck_assert_int_eq(last, '1');
		}
	}
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"stream",
		(const TTest *[]){
			reads_anywhere_with_any_settings,
			reads_backwards_without_starting_over_each_time,
			a_neighbour_is_sized_by_its_change,
			a_reader_that_rests_at_every_step_gets_the_same_bytes,
			resting_races_with_reading_and_closing,
			a_file_need_not_end_in_a_newline,
			an_interrupted_read_frees_its_work_and_can_be_repeated,
			NULL });
}
