/* Why deep histories stay cheap, shown by pointers and by counts. */
#include "model/base/log.h"
#include "model/base/parallel.h"
#include "model/base/stats.h"
#include "tests/unit/unit.h"

static struct metadata *load_version(const struct opened *o, const char *name,
				     const struct metadata *previous)
{
	const struct metadata_origin origin = { { &o->options.env },
						unit_fixture(name),
						.reason = "",
						.in_place = true };
	struct metadata *metadata;
	struct error err;

	ASSERT_OK(metadata_load(&metadata, &origin, previous, &err), err);
	return metadata;
}

static void open_mixed(struct opened *o)
{
	struct error err;

	ASSERT_OK(opened_init(o, unit_fixture("mixed"), "", &err), err);
}

START_TEST(the_next_version_shares_every_unchanged_node)
{
	SCOPED(opened_release) struct opened o = { 0 };
	SCOPED(metadata_release)
	struct metadata *first = NULL, *second = NULL, *third = NULL;
	int64_t indexed;

	open_mixed(&o);
	first = load_version(&o, "mixed/metadata/v1.metadata.json", NULL);
	second = load_version(&o, "mixed/metadata/v2.metadata.json", first);
	indexed = stats_get(COUNT_SNAPSHOTS_INDEXED);
	third = load_version(&o, "mixed/metadata/v3.metadata.json", second);

	/*
	 * The second adds a schema, so its context is new but for what it
	 * holds.
	 */
	ck_assert_ptr_ne(second->context, first->context);
	ck_assert_ptr_eq(second->context->schemas.items[0],
			 first->context->schemas.items[0]);
	ck_assert_ptr_eq(second->context->specs.items[0].spec,
			 first->context->specs.items[0].spec);
	ck_assert_uint_eq(first->context->schemas.count, 1);

	ck_assert_ptr_eq(third->context, second->context);
	ck_assert_ptr_ne(third->snapshots.items, second->snapshots.items);
	ck_assert_ptr_eq(third->snapshots.items[0], second->snapshots.items[0]);
	ck_assert_ptr_eq(third->snapshots.items[1], second->snapshots.items[1]);
	ck_assert_int_eq(stats_get(COUNT_SNAPSHOTS_INDEXED) - indexed, 1);
	ck_assert_uint_eq(second->snapshots.count, 2);
	ck_assert_ptr_eq(second->current, second->snapshots.items[1]);
	ck_assert_ptr_eq(third->current, third->snapshots.items[2]);
}
END_TEST

START_TEST(an_old_version_goes_with_its_last_reader)
{
	SCOPED(opened_release) struct opened o = { 0 };
	SCOPED(metadata_release) struct metadata *next = NULL;
	struct metadata *old;
	int64_t alive;

	open_mixed(&o);
	old = load_version(&o, "mixed/metadata/v2.metadata.json", NULL);
	next = load_version(&o, "mixed/metadata/v3.metadata.json", old);
	alive = stats_get(COUNT_TABLE_VERSIONS);
	ck_assert_uint_eq(next->snapshots.items[0]->refs, 2);
	metadata_unref(old);
	ck_assert_int_eq(stats_get(COUNT_TABLE_VERSIONS), alive - 1);
	ck_assert_uint_eq(next->snapshots.items[0]->refs, 1);
}
END_TEST

START_TEST(a_manifest_is_parsed_once_and_held_once)
{
	SCOPED(opened_release) struct opened o = { 0 };
	SCOPED(metadata_release) struct metadata *version = NULL;
	SCOPED(memo_release) const struct fileset *first = NULL, *second = NULL;
	struct error err;

	open_mixed(&o);
	version = table_peek(o.tree.root->subject.table);
	ASSERT_OK(fileset_get(
			  &(struct fileset_query){
				  .context = version->context,
				  .snapshot = version->snapshots.items[0],
				  .content = FILES_DATA },
			  &first, &err),
		  err);
	ASSERT_OK(fileset_get(
			  &(struct fileset_query){
				  .context = version->context,
				  .snapshot = version->snapshots.items[1],
				  .content = FILES_DATA },
			  &second, &err),
		  err);
	ck_assert_ptr_ne(first, second);
	ck_assert_uint_eq(second->entries.count, 3);
	for (size_t i = 0; i < 3; i++)
		ck_assert_ptr_eq(first->entries.items[i],
				 second->entries.items[i]);
	ck_assert_int_eq(stats_get(COUNT_MANIFESTS_PARSED), 1);
	ck_assert_int_eq(stats_get(COUNT_MANIFEST_LISTS_PARSED), 2);
}
END_TEST

struct readers {
	struct opened opened;
	struct buffer texts[16];
};

static int read_all(void *context, size_t index, struct error *err)
{
	static const char *const paths[] = { "current/files.tsv",
					     "current/data", "history.tsv",
					     "diff/first..main/rows.csv" };
	struct readers *readers = context;

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		TRY(opened_read(&readers->opened, paths[i],
				&readers->texts[index], err));
	return 0;
}

static void count_work(size_t count, int64_t work[COUNTER_KINDS])
{
	struct readers readers = { 0 };
	struct error err;

	for (enum counter counter = 0; counter < COUNTER_KINDS; counter++)
		work[counter] = stats_get(counter);
	open_mixed(&readers.opened);
	ASSERT_OK(parallel_for(count, count, read_all, &readers, &err), err);
	for (size_t i = count; i-- > 0;) {
		ck_assert_str_eq(buffer_text(&readers.texts[i]),
				 buffer_text(&readers.texts[0]));
		buffer_release(&readers.texts[i]);
	}
	opened_release(&readers.opened);
	for (enum counter counter = 0; counter < COUNTER_KINDS; counter++)
		work[counter] = stats_get(counter) - work[counter];
}

START_TEST(sixteen_readers_cost_what_one_does)
{
	int64_t alone[COUNTER_KINDS], together[COUNTER_KINDS];

	count_work(1, alone);
	count_work(16, together);
	ck_assert_int_eq(alone[COUNT_REPORTS_RENDERED], 3);
	for (enum counter counter = 0; counter < COUNTER_KINDS; counter++)
		ck_assert_msg(alone[counter] == together[counter], "%s differs",
			      stats_name(counter));
}
END_TEST

/* No thread can start while each asks for a stack like this. */
static void set_stack_bytes(size_t bytes)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, bytes);
	ck_assert_int_eq(pthread_setattr_default_np(&attributes), 0);
	pthread_attr_destroy(&attributes);
}

START_TEST(a_refresh_without_a_thread_is_logged_and_tried_again)
{
	SCOPED(buffer_release) struct buffer log = { 0 };
	struct opened opened = { 0 };
	struct tree *tree = &opened.tree;
	struct error err;

	ASSERT_OK(opened_init(&opened, unit_fixture("streamed"), "refresh=0",
			      &err),
		  err);
	set_stack_bytes(GIB * GIB);
	refresh_everything(tree);
	ck_assert_int_lt(refresh_tend(tree, 0), 1000);
	log_recent(&log);
	ck_assert(strstr(buffer_text(&log), "refuses to start a thread"));
	ck_assert_uint_eq(tree->refresher.busy_count, 1);

	set_stack_bytes(8 * MIB);
	refresh_tend(tree, 1000);
	refresh_await(tree);
	ck_assert_uint_eq(tree->refresher.busy_count, 0);
	opened_release(&opened);
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"sharing",
		(const TTest *[]){
			a_refresh_without_a_thread_is_logged_and_tried_again,
			the_next_version_shares_every_unchanged_node,
			an_old_version_goes_with_its_last_reader,
			a_manifest_is_parsed_once_and_held_once,
			sixteen_readers_cost_what_one_does, NULL });
}
