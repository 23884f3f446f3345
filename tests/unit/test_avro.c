/* Our direct decoding of manifests, against libavro-c's of the same records. */
#include "model/format/avro/datum.h"
#include "model/format/avro/libavro.h"
#include "tests/unit/unit.h"

/* Steps to the member with that field id, and through any union. */
static const struct datum_schema *enter(const struct datum_schema *record,
					avro_value_t *value, int32_t id)
{
	avro_value_t parent = *value;
	size_t i = 0;

	while (record->members[i].id != id)
		ck_assert_uint_lt(++i, record->member_count);
	ck_assert_int_eq(avro_value_get_by_index(&parent, i, value, NULL), 0);
	parent = *value;
	if (avro_value_get_type(&parent) == AVRO_UNION)
		ck_assert_int_eq(avro_value_get_current_branch(&parent, value),
				 0);
	return datum_schema_unwrap(record->members[i].schema);
}

static int64_t long_at(const struct datum_schema *record, avro_value_t value,
		       int32_t id)
{
	int64_t large = 0;
	int32_t small = 0;

	ck_assert_int_eq(enter(record, &value, id)->kind == DATUM_INT ?
				 avro_value_get_int(&value, &small) :
				 avro_value_get_long(&value, &large),
			 0);
	return large + small;
}

static const char *text_at(const struct datum_schema *record,
			   avro_value_t value, int32_t id)
{
	const char *text = NULL;
	size_t len;

	enter(record, &value, id);
	ck_assert_int_eq(avro_value_get_string(&value, &text, &len), 0);
	return text;
}

static void compare_bounds(const struct datum_schema *file, avro_value_t bounds,
			   const struct entry_extras *extras)
{
	const struct datum_schema *pair =
		enter(file, &bounds, 125)->members[0].schema;
	size_t seen = 0, count = 0;

	for (size_t i = 0; i < extras->metrics.count; i++) {
		const struct metric *metric = &extras->metrics.items[i];
		const void *bytes = NULL;
		avro_value_t item;
		size_t len = 0;

		if (metric->kind != METRIC_LOWER)
			continue;
		ck_assert_int_eq(
			avro_value_get_by_index(&bounds, seen++, &item, NULL),
			0);
		ck_assert_int_eq(metric->field_id, long_at(pair, item, 126));
		enter(pair, &item, 127);
		ck_assert_int_eq(avro_value_get_bytes(&item, &bytes, &len), 0);
		ck_assert(
			span_equal(metric->bound, (struct span){ bytes, len }));
	}
	if (avro_value_get_type(&bounds) == AVRO_ARRAY)
		ck_assert_int_eq(avro_value_get_size(&bounds, &count), 0);
	ck_assert_uint_eq(seen, count);
}

static size_t compare_manifest(const struct table_context *context,
			       const struct manifest_file *file, bool fully)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	SCOPED(arena_release) struct arena arena = { 0 };
	SCOPED(manifest_reader_release)
	struct manifest_reader ours = { .arena = &arena };
	SCOPED(avro_records_release) struct avro_records theirs = { 0 };
	SCOPED(libavro_decoder_release) struct libavro_decoder generic = { 0 };
	struct manifest_entry entry;
	struct error err;

	ASSERT_OK(
		locator_resolve(&context->locator, file->path, &location, &err),
		err);
	ASSERT_OK(manifest_reader_open(&ours, context, file,
				       buffer_text(&location), &err),
		  err);
	ASSERT_OK(avro_records_open(&theirs, context, buffer_text(&location),
				    &err),
		  err);
	ASSERT_OK(libavro_decoder_init(&generic, theirs.schema, &err), err);
	while (avro_records_next(&theirs, &err) > 0) {
		const struct datum_schema *schema;
		avro_value_t data_file;

		ASSERT_OK(libavro_decoder_read(&generic, &theirs.in, &err),
			  err);
		ck_assert_int_eq(
			manifest_reader_next(&ours, fully, &entry, &err), 1);
		data_file = generic.record;
		schema = enter(theirs.schema, &data_file, 2);
		ck_assert_int_eq(entry.status,
				 long_at(theirs.schema, generic.record, 0));
		ck_assert_int_eq(entry.content,
				 long_at(schema, data_file, 134));
		ck_assert_str_eq(entry.path, text_at(schema, data_file, 100));
		ck_assert_str_eq(entry.format, text_at(schema, data_file, 101));
		ck_assert_int_eq(entry.record_count,
				 long_at(schema, data_file, 103));
		ck_assert_int_eq(entry.size_bytes,
				 long_at(schema, data_file, 104));
		if (fully)
			compare_bounds(schema, data_file, &ours.extras);
	}
	ck_assert_int_eq(manifest_reader_next(&ours, fully, &entry, &err), 0);
	return theirs.count;
}

static size_t compare_table(const char *fixture)
{
	SCOPED(opened_release) struct opened o = { 0 };
	SCOPED(metadata_release) struct metadata *version = NULL;
	struct error err;
	size_t compared = 0;

	ASSERT_OK(opened_init(&o, unit_fixture(fixture), "", &err), err);
	version = table_peek(o.tree.root->subject.table);
	for (size_t i = 0; i < version->snapshots.count; i++) {
		SCOPED(memo_release) const struct manifest_list *list = NULL;

		ASSERT_OK(manifest_list_get(version->context,
					    version->snapshots.items[i], &list,
					    &err),
			  err);
		for (size_t k = 0; k < 2 * list->files.count; k++)
			compared += compare_manifest(version->context,
						     &list->files.items[k / 2],
						     k % 2);
	}
	return compared;
}

START_TEST(entries_are_what_libavro_reads)
{
	ck_assert_uint_gt(compare_table("orders"), 100);
	ck_assert_uint_gt(compare_table("mixed"), 20);
}
END_TEST

/* Gives the shape of `type`, as the one field of a record. */
static int parse_field(const char *type, struct arena *arena,
		       const struct datum_schema **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer json = { 0 };

	buffer_printf(&json,
		      "{\"type\":\"record\",\"name\":\"r\",\"fields\":["
		      "{\"name\":\"a\",\"type\":%s}]}",
		      type);
	TRY(datum_schema_parse(out, buffer_span(&json), arena, err));
	*out = (*out)->members[0].schema;
	return 0;
}

START_TEST(a_value_of_the_wrong_kind_fails_the_cursor)
{
	static const struct {
		const char *type;
		enum type_kind wanted;
	} cases[] = {
		{ "\"string\"", TYPE_LONG },
		{ "\"long\"", TYPE_STRING },
		{ "\"long\"", TYPE_DOUBLE },
		{ "\"long\"", TYPE_STRUCT },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(arena_release) struct arena arena = { 0 };
		struct cursor in = cursor_over(SPAN("\2abcdefgh"));
		const struct datum_schema *schema;
		struct error err;

		ASSERT_OK(parse_field(cases[i].type, &arena, &schema, &err),
			  err);
		ck_assert(datum_value(&in, schema,
				      (struct type){ cases[i].wanted })
				  .is_null);
		ck_assert(in.failed);
	}
}
END_TEST

START_TEST(items_that_take_no_bytes_are_never_walked)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	struct span bytes = SPAN("\xfe\xff\xff\xff\xff\xff\xff\xff\x7f\0!");
	struct cursor in = cursor_over(bytes);
	const struct datum_schema *schema;
	struct error err;

	ASSERT_OK(parse_field("{\"type\":\"array\",\"items\":\"null\"}", &arena,
			      &schema, &err),
		  err);
	datum_skip(&in, schema);
	ck_assert(span_is(cursor_rest(&in), "!"));
	in = cursor_over(bytes);
	ck_assert(!datum_expect(&in, schema, DATUM_ARRAY) && in.failed);
}
END_TEST

START_TEST(refuses_schemas_that_could_run_away)
{
	static const struct {
		const char *type, *word;
	} cases[] = {
		{ "\"r\"", "contains itself" },
		{ "{\"type\":\"fixed\",\"name\":\"f\",\"size\":-1}",
		  "no size" },
		{ "{\"type\":\"record\",\"name\":\"s\"}", "no members" },
		{ "\"null\"", "root" },
		{ "{", "Avro schema" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(arena_release) struct arena arena = { 0 };
		const struct datum_schema *schema;
		struct error err;

		ASSERT_FAILS(parse_field(cases[i].type, &arena, &schema, &err),
			     err, -EBADMSG, cases[i].word);
	}
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"avro",
		(const TTest *[]){ entries_are_what_libavro_reads,
				   a_value_of_the_wrong_kind_fails_the_cursor,
				   items_that_take_no_bytes_are_never_walked,
				   refuses_schemas_that_could_run_away, NULL });
}
