/* Where requests would go, and how they are signed, as text: none is sent. */
#include "model/io/azure/shared_key.h"
#include "model/io/location.h"
#include "model/io/remote/store_set.h"
#include "tests/unit/unit.h"

#define AZURE "abfss://c@a.dfs.core.windows.net/k"

static const struct {
	const char *location, *own, *granted; /* the last two in JSON */
	const char *url;		      /* or words of the refusal */
	bool at_home;
} addresses[] = {
	{ "gs://b/a b/c", "{}", "{}",
	  "https://storage.googleapis.com/storage/v1/b/b/o/a%20b%2Fc?alt=media",
	  true },
	{ "gs://b/k", "{}",
	  "{\"gcs.service.host\":\"http://storage.googleapis.com/storage/v1\"}",
	  "http://storage.googleapis.com/storage/v1/b/b/o/k?alt=media" },
	{ AZURE " x", "{}", "{}", "https://a.blob.core.windows.net/c/k%20x",
	  true },
	{ "abfss://w@onelake.dfs.fabric.microsoft.com/k", "{}", "{}",
	  "https://onelake.blob.fabric.microsoft.com/w/k", true },
	{ "abfss://c/k", "{}", "{\"adls.account-name\":\"a\"}",
	  "https://a.blob.core.windows.net/c/k", true },
	{ "abfss://c/k",
	  "{\"adls.connection-string\":"
	  "\"AccountName=a;EndpointSuffix=core.chinacloudapi.cn\"}",
	  "{}", "https://a.blob.core.chinacloudapi.cn/c/k", true },
	{ AZURE, "{\"adls.blob-storage-authority\":\".blob.example\"}", "{}",
	  "https://a.blob.example/c/k", true },
	{ AZURE,
	  "{\"adls.account-name\":\"other\",\"adls.account-host\":\"example\"}",
	  "{}", "https://a.blob.core.windows.net/c/k", true },
	{ AZURE, "{}",
	  "{\"adls.connection-string.a.dfs.core.windows.net\":"
	  "\"https://a.example\"}",
	  "https://a.example/c/k" },
	{ "abfss://c@a.dfs.core.windows.net.example/k", "{}", "{}",
	  "none of Azure's domains" },
	{ "abfss://c/k", "{}", "{\"adls.account-name\":\"example/\"}",
	  "names no account" },
	{ "abfss://c/k", "{}", "{\"adls.account-name\":\"a.example\"}",
	  "https://a.example.blob.core.windows.net/c/k", true },
};

START_TEST(finds_an_address)
{
	SCOPED(store_set_release) struct store_set *set = NULL;
	SCOPED(properties_release) struct properties own = { 0 };
	struct location parts = location_split(span_of(addresses[_i].location));
	const struct store_request request = { parts.authority,
					       span_after(parts.path, 1) };
	struct store_attempt attempt = { .request = &request };
	struct store *store;
	struct error err;

	clearenv();
	ASSERT_OK(properties_merge_json(&own, span_of(addresses[_i].own), &err),
		  err);
	ASSERT_OK(properties_merge_json(&attempt.grant,
					span_of(addresses[_i].granted), &err),
		  err);
	ASSERT_OK(store_set_new(&set, &(struct environment){ 0 }, &own, true,
				&err),
		  err);
	ASSERT_OK(store_set_find(set, addresses[_i].location, &store, &err),
		  err);
	if (store->kind->address(store, &attempt, &err) < 0)
		ck_assert_ptr_nonnull(strstr(err.message, addresses[_i].url));
	else
		ck_assert_str_eq(buffer_text(&attempt.http.url),
				 addresses[_i].url);
	ck_assert_int_eq(attempt.at_home, addresses[_i].at_home);
	properties_release(&attempt.grant);
	http_request_release(&attempt.http);
}
END_TEST

/* As Microsoft's client for Python signs the same requests. */
static const struct {
	const char *url, *authorization;
} signatures[] = {
	{ "https://a.blob.core.windows.net/c/a%20b/gr%C3%B6%C3%9Fe",
	  "SharedKey a:KRq2UL9wevtNLcfBwPu0mbbeWgG08I96b9+dbjme/sE=" },
	{ "https://a.blob.core.windows.net/"
	  "c?comp=list&delimiter=%2F&marker=a%2Bb%3D&prefix=x%20y%2F&restype="
	  "container",
	  "SharedKey a:k8NR4d/Cf07izXlwynMho44yEa8lGX+h7x/UpItwrUw=" },
};

START_TEST(signs_with_a_shared_key)
{
	SCOPED(http_request_release) struct http_request request = { 0 };
	struct span header;
	struct error err;

	buffer_puts(&request.url, signatures[_i].url);
	ASSERT_OK(azure_sign(&request, SPAN("a"), SPAN("c2VjcmV0Kw=="),
			     1767225601000, &err),
		  err);
	header = http_request_header(&request, "Authorization");
	ck_assert_str_eq(header.data, signatures[_i].authorization);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("stores");
	TCase *tests = tcase_create("text");

	tcase_add_loop_test(tests, finds_an_address, 0, COUNT_OF(addresses));
	tcase_add_loop_test(tests, signs_with_a_shared_key, 0,
			    COUNT_OF(signatures));
	suite_add_tcase(suite, tests);
	return suite;
}
