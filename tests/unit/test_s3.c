/* Addresses and replies, as text: nothing here touches the network. */
#include "model/io/remote/extent.h"
#include "model/io/s3/address.h"
#include "model/io/s3/reply.h"
#include "tests/unit/unit.h"

static const struct {
	struct s3_address address;
	const char *bucket, *key, *url; /* no URL for a refusal */
} urls[] = {
	{ { NULL, "eu-west-1" },
	  "lake",
	  "a b/c+d%2F",
	  "https://lake.s3.eu-west-1.amazonaws.com/a%20b/c%2Bd%252F" },
	{ { NULL, "eu-west-1" },
	  "lake",
	  NULL,
	  "https://lake.s3.eu-west-1.amazonaws.com/" },
	{ { NULL, "cn-north-1" },
	  "lake",
	  "k",
	  "https://lake.s3.cn-north-1.amazonaws.com.cn/k" },
	{ { NULL, "us-east-1" },
	  "la.ke",
	  "k",
	  "https://s3.us-east-1.amazonaws.com/la.ke/k" },
	{ { NULL, "us-east-1" },
	  "Old_Name",
	  "k",
	  "https://s3.us-east-1.amazonaws.com/Old_Name/k" },
	{ { NULL, "us-east-1", S3_STYLE_PATH },
	  "lake",
	  NULL,
	  "https://s3.us-east-1.amazonaws.com/lake" },
	{ { "store.example:443/", "r" },
	  "lake",
	  "/k",
	  "https://store.example/lake//k" },
	{ { "http://store.example:9000/s3", "r", S3_STYLE_VIRTUAL },
	  "la.ke",
	  "k",
	  "http://la.ke.store.example:9000/s3/k" },
	{ { "http://127.0.0.1:9000", "r", S3_STYLE_VIRTUAL },
	  "lake",
	  "k",
	  "http://127.0.0.1:9000/lake/k" },
	{ { NULL, "us-east-1" }, "other.example#", "k" },
	{ { NULL, "us-east-1" }, "..", "k" },
	{ { "https://me:secret@store.example", "r" }, "lake", "k" },
	{ { "https://store.example?a", "r" }, "lake", "k" },
};

static const struct {
	const char *own, *other;
	bool same;
} servers[] = {
	{ NULL, NULL, true },
	{ NULL, "https://s3.eu-west-1.amazonaws.com/", true },
	{ NULL, "http://s3.eu-west-1.amazonaws.com", false },
	{ NULL, "https://s3.eu-west-1.amazonaws.com.example", false },
	{ "https://Store.example:443", "store.example/path", true },
	{ "https://store.example", "https://store.example:9000", false },
};

static const struct {
	int status;
	const char *headers;
	int rc;
	uint64_t offset, len, size;
} extents[] = {
	{ 206, "content-range: bytes 5-9/10\r\n", 0, 5, 5, 10 },
	{ 206, "Content-Range: bytes 0--1/0\r\n", 0, 0, 0, 0 },
	{ 200, "Content-Length: 7\r\n", 0, 0, 7, 7 },
	{ 206, "Content-Range: bytes 5-10/10\r\n", -EIO },
	{ 206, "Content-Range: bytes 6-5/10\r\n", -EIO },
	{ 206, "Content-Range: bytes 0-5/*\r\n", -EIO },
	{ 206, "Content-Length: 7\r\n", -EIO },
	{ 200, "Transfer-Encoding: chunked\r\n", -EIO },
};

static const char *const bad_documents[] = {
	"",
	"<ListBucketResult><Contents><Key>a</Key><Size>1</Size></Contents>",
	"<R><Contents><Key>a</Key></Contents></R>",
	"<R><Contents><Key>a</Key><Size>-1</Size></Contents></R>",
	"<R><Contents><LastModified>today</LastModified></Contents></R>",
	"<!DOCTYPE R [<!ENTITY a 'b'>]><R>&a;</R>",
};

START_TEST(spells_a_url)
{
	SCOPED(buffer_release) struct buffer url = { 0 };
	struct error err;
	int rc = s3_address_put_url(&url, &urls[_i].address,
				    span_of(urls[_i].bucket),
				    span_of(urls[_i].key), &err);

	ck_assert_int_eq(rc, urls[_i].url ? 0 : -EINVAL);
	if (urls[_i].url)
		ck_assert_str_eq(buffer_text(&url), urls[_i].url);
}
END_TEST

START_TEST(tells_servers_apart)
{
	const struct s3_address own = { servers[_i].own, "us-east-1" };
	const struct s3_address other = { servers[_i].other, "eu-west-1" };
	struct error err;
	bool same;

	ck_assert_int_eq(s3_address_same(&own, &other, &same, &err), 0);
	ck_assert_int_eq(same, servers[_i].same);
}
END_TEST

static int parse_extent(struct extent *out, int status, const char *headers)
{
	SCOPED(http_reply_release) struct http_reply reply = { status };
	struct error err;

	buffer_puts(&reply.headers, headers);
	return extent_parse(out, &reply, &err);
}

START_TEST(reads_an_extent)
{
	struct extent got;

	ck_assert_int_eq(
		parse_extent(&got, extents[_i].status, extents[_i].headers),
		extents[_i].rc);
	if (extents[_i].rc)
		return;
	ck_assert_uint_eq(got.offset, extents[_i].offset);
	ck_assert_uint_eq(got.len, extents[_i].len);
	ck_assert_uint_eq(got.object.size, extents[_i].size);
}
END_TEST

START_TEST(reads_a_listing_as_it_reads_headers)
{
	SCOPED(s3_document_release) struct s3_document said = { 0 };
	const struct span xml = SPAN(
		"<?xml version='1.0'?><ListBucketResult xmlns='urn:s3'>"
		"<Prefix>t/</Prefix><IsTruncated>true</IsTruncated>"
		"<Contents><Key>t/ a&amp;%2F+</Key><Size>12</Size>"
		"<LastModified>2026-01-01T00:00:01.000000Z</LastModified>"
		"<ETag>&#34;abc&#34;</ETag><Owner><ID>1</ID></Owner></Contents>"
		"<CommonPrefixes><Prefix>t/b/</Prefix></CommonPrefixes>"
		"<NextContinuationToken>n=</NextContinuationToken>"
		"</ListBucketResult>");
	const struct storage_entry *entries;
	struct extent read;
	struct error err;

	ck_assert_int_eq(s3_document_parse(&said, xml, &err), 0);
	entries = said.page.entries.items;
	ck_assert(said.is_listing && said.page.truncated);
	ck_assert_str_eq(said.page.next_token.data, "n=");
	ck_assert_uint_eq(said.page.entries.count, 2);
	ck_assert_str_eq(entries[0].name.data, "t/ a&%2F+");
	ck_assert_int_eq(entries[0].status.modified_ms, 1767225601000);
	ck_assert_str_eq(entries[1].name.data, "t/b/");
	ck_assert(!entries[0].status.is_folder && entries[1].status.is_folder);

	ck_assert_int_eq(parse_extent(&read, 200,
				      "Content-Length: 12\nETag: \"abc\"\n"
				      "Last-Modified: Thu, 01 Jan 2026 "
				      "00:00:01 GMT\n"),
			 0);
	ck_assert(digest_equal(read.object.stamp, entries[0].status.stamp));
	ck_assert_int_eq(read.object.modified_ms, 1767225601000);
}
END_TEST

START_TEST(refuses_a_bad_document)
{
	SCOPED(s3_document_release) struct s3_document said = { 0 };
	struct error err;

	ck_assert_int_eq(
		s3_document_parse(&said, span_of(bad_documents[_i]), &err),
		-EBADMSG);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("s3");
	TCase *tests = tcase_create("text");

	tcase_add_loop_test(tests, spells_a_url, 0, COUNT_OF(urls));
	tcase_add_loop_test(tests, tells_servers_apart, 0, COUNT_OF(servers));
	tcase_add_loop_test(tests, reads_an_extent, 0, COUNT_OF(extents));
	tcase_add_test(tests, reads_a_listing_as_it_reads_headers);
	tcase_add_loop_test(tests, refuses_a_bad_document, 0,
			    COUNT_OF(bad_documents));
	suite_add_tcase(suite, tests);
	return suite;
}
