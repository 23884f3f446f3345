/* Locations, and the names that files get in a folder. */
#include "model/io/location.h"
#include "tests/unit/unit.h"

static struct span location_at(const void *locations, size_t index)
{
	return span_of(((const char *const *)locations)[index]);
}

/* Checks that every name finds its own location, and gives them all. */
static void name_all(const char *const *locations, size_t count,
		     struct buffer *given)
{
	SCOPED(file_names_release)
	struct file_names names = { locations, count, location_at };
	struct error err;

	ASSERT_OK(file_names_build(&names, &err), err);
	for (size_t i = 0; i < count; i++) {
		size_t by_name, by_location;

		file_names_put(&names, i, &given[i]);
		ck_assert(given[i].len && given[i].len <= NAME_MAX_BYTES &&
			  !strchr(buffer_text(&given[i]), '/'));
		ASSERT_OK(file_names_find(&names, buffer_span(&given[i]),
					  &by_name, &err),
			  err);
		ASSERT_OK(file_names_find_location(&names,
						   span_of(locations[i]),
						   &by_location, &err),
			  err);
		ck_assert_str_eq(locations[by_name], locations[i]);
		ck_assert_uint_eq(by_location, by_name);
		ck_assert(file_names_is_repeat(&names, i) == (by_name != i));
	}
}

START_TEST(names_stay_distinct_even_from_hashed_ones)
{
	const char *locations[] = { "/a/x.orc", "/a/x.orc", "/b/x.orc",
				    "/a/..",	"/a/",	    "/a/5%\n",
				    "/y",	"/y",	    NULL };
	struct buffer given[COUNT_OF(locations)] = { 0 };
	SCOPED(buffer_release) struct buffer impostor = { 0 };

	name_all(locations, COUNT_OF(locations) - 1, given);
	ck_assert(span_starts(span_of(buffer_text(&given[0])), SPAN("x-")) &&
		  span_ends(span_of(buffer_text(&given[0])), SPAN(".orc")));
	ck_assert_str_eq(buffer_text(&given[3]), "%2E%2E");
	ck_assert_str_eq(buffer_text(&given[5]), "5%25%0A");
	ck_assert_str_eq(buffer_text(&given[7]), "y");

	buffer_printf(&impostor, "/c/%s", buffer_text(&given[0]));
	locations[COUNT_OF(locations) - 1] = buffer_text(&impostor);
	for (size_t i = 0; i < COUNT_OF(given); i++)
		given[i].len = 0;
	name_all(locations, COUNT_OF(locations), given);
	for (size_t i = 0; i < COUNT_OF(given); i++)
		buffer_release(&given[i]);
}
END_TEST

START_TEST(every_spelling_of_a_location_becomes_one)
{
	static const char *const cases[][2] = {
		{ "file:/x/y", "/x/y" },
		{ "file:///x//y/", "/x/y" },
		{ "file://localhost/x", "/x" },
		{ "./x/./y", "x/y" },
		{ "file://x/y", "x/y" },
		{ "/", "/" },
		{ "/x/../y", "/x/../y" },
		{ "s3a://b/k//a%2F+", "s3://b/k//a%2F+" },
		{ "S3N://b/k", "s3://b/k" },
		{ "/a:/b", "/a:/b" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(buffer_release) struct buffer out = { 0 };

		location_normalise(&out, span_of(cases[i][0]));
		ck_assert_str_eq(buffer_text(&out), cases[i][1]);
	}
	ck_assert(location_same_file(SPAN("hdfs://h:1/p"), SPAN("/p")));
	ck_assert(location_same_file(SPAN("s3a://b/p"), SPAN("s3://b/p")));
	ck_assert(!location_same_file(SPAN("s3://a/p"), SPAN("s3://b/p")));
	ck_assert(!location_within(SPAN("/table2/x"), SPAN("/table"), NULL));
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite(
		"names",
		(const TTest *[]){ names_stay_distinct_even_from_hashed_ones,
				   every_spelling_of_a_location_becomes_one,
				   NULL });
}
