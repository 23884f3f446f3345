/* A REST catalog's replies and credentials, with no network. */
#include "model/base/cancel.h"
#include "model/base/parallel.h"
#include "model/catalog/rest/reply.h"
#include "model/io/http/lease.h"
#include "model/io/http/message.h"
#include "model/io/http/setting.h"
#include "model/io/remote/vendor.h"
#include "tests/unit/unit.h"

static const struct {
	const char *source, *shown;
} sources[] = {
	{ "/lake/a@b?c", "/lake/a@b?c" },
	{ "file:///lake/a@b", "file:///lake/a@b" },
	{ "s3://lake/a@b?c", "s3://lake/a@b?c" },
	{ "s3://id:se/cret@lake/t", "s3://lake/t" },
	{ "https://me:p@ss/w?d@host/api", "https://host/api" },
	{ "https://host/api?token=secret", "https://host/api" },
	{ "sqlite:////a@b.db?key=secret", "sqlite:////a@b.db" },
	{ "jdbc:postgresql://host/db?password=x", "jdbc:postgresql://host/db" },
};

START_TEST(shows_a_source_without_secrets)
{
	SCOPED(buffer_release) struct buffer shown = { 0 };

	catalog_put_source(&shown, sources[_i].source);
	ck_assert_str_eq(buffer_text(&shown), sources[_i].shown);
}
END_TEST

START_TEST(takes_only_the_children_from_a_page)
{
	SCOPED(buffer_release) struct buffer token = { 0 };
	SCOPED(map_release) struct map names = { 0 };
	const struct identifier parent = { (const char *[]){ "a" }, 1 };
	const struct span page = SPAN(
		"{\"namespaces\": [[], [\"a\"], [\"b\", \"x\"], [\"a\", \"c\"],"
		"[\"a\", \"c\", \"d\"], [\"\\u0061\", \"e\", \"f\"]],"
		"\"next-page-token\": \"n\\/2\"}\n");
	struct error err;

	ck_assert_int_eq(rest_parse_page(&names, &token, CATALOG_NAMESPACE,
					 parent, page, &err),
			 0);
	ck_assert_uint_eq(names.keys.count, 2);
	ck_assert_str_eq(names.keys.items[0].data, "c");
	ck_assert_str_eq(names.keys.items[1].data, "e");
	ck_assert_str_eq(buffer_text(&token), "n/2");
}
END_TEST

START_TEST(keys_replace_keys_as_a_set)
{
	SCOPED(properties_release) struct properties got = { 0 };
	const struct span body =
		SPAN("{\"metadata-location\": \"s3://b/m\", \"config\": {"
		     "\"s3.region\": \"r\", \"s3.access-key-id\": \"old\","
		     "\"s3.session-token\": \"old\","
		     "\"s3.session-token-expires-at-ms\": \"9\"},"
		     "\"storage-credentials\": [{\"prefix\": \"s3://b/\", "
		     "\"config\":"
		     "{\"s3.access-key-id\": \"new\","
		     "\"s3.session-token-expires-at-ms\": \"7\"}}]}");
	struct rest_table table;
	struct error err;

	ck_assert_int_eq(rest_parse_table(&table, body, &err), 0);
	ck_assert_int_eq(rest_keys_expire_ms(&table), 7);
	ck_assert_int_eq(vendor_merge_settings(&got, table.config, &err), 0);
	ck_assert_int_eq(
		rest_merge_credential(&got, table.credentials, "s3://c/", &err),
		0);
	ck_assert_str_eq(setting_get(&got, "s3.access-key-id"), "old");
	ck_assert_int_eq(
		rest_merge_credential(&got, table.credentials, "s3://b/", &err),
		0);
	ck_assert_str_eq(setting_get(&got, "s3.access-key-id"), "new");
	ck_assert_str_eq(setting_get(&got, "s3.region"), "r");
	ck_assert_ptr_null(setting_get(&got, "s3.session-token"));
}
END_TEST

START_TEST(hides_a_secret_that_the_quote_would_cut)
{
	SCOPED(http_request_release) struct http_request request = { 0 };
	SCOPED(buffer_release) struct buffer words = { 0 };
	struct error err;

	http_add_secret(&request, SPAN("SECRET-TOKEN"));
	buffer_repeat(&words, '.', 295);
	buffer_puts(&words, "SECRET-TOKEN and more\nthe whole request");
	ck_assert_int_eq(http_failure(&request, &(struct http_reply){ 401 },
				      buffer_span(&words), &err),
			 -EACCES);
	ck_assert_str_eq(strchr(err.message, '('), "(hidden) and");
}
END_TEST

struct issuer {
	struct lease lease;
	atomic_int calls;
	int64_t life_ms;
	int rc;
};

static int issue(void *context, struct lease_terms *out, struct error *err)
{
	struct issuer *issuer = context;

	issuer->calls++;
	TRY(cancel_sleep(20, err));
	out->expires_ms = clock_wall_ms() + issuer->life_ms;
	return issuer->rc ? error_set(err, issuer->rc, "down") : 0;
}

static int use(struct issuer *issuer, struct lease_ticket ticket)
{
	SCOPED(properties_release) struct properties values = { 0 };
	struct error err;

	return lease_get(&issuer->lease, &ticket, &values, &err);
}

static int use_after_refusal(void *context, size_t index, struct error *err)
{
	(void)index, (void)err;
	return use(context, (struct lease_ticket){ 1, true });
}

START_TEST(many_refusals_renew_once)
{
	struct issuer issuer = { .life_ms = 3600000 };
	struct error err;

	lease_init(&issuer.lease, issue, &issuer);
	ck_assert_int_eq(use(&issuer, (struct lease_ticket){ 0 }), 0);
	ck_assert_int_eq(parallel_for(32, 8, use_after_refusal, &issuer, &err),
			 0);
	ck_assert_int_eq(issuer.calls, 2);
	lease_release(&issuer.lease);
}
END_TEST

static int use_first(void *context, size_t index, struct error *err)
{
	(void)index;
	return use(context, (struct lease_ticket){ 0 }) == -EIO ?
		       0 :
		       error_damaged(err, "another outcome");
}

START_TEST(a_failed_renewal_fails_all_who_wait)
{
	struct issuer issuer = { .rc = -EIO };
	struct error err;

	lease_init(&issuer.lease, issue, &issuer);
	ASSERT_OK(parallel_for(8, 8, use_first, &issuer, &err), err);
	lease_release(&issuer.lease);
}
END_TEST

START_TEST(old_terms_outlive_an_early_renewal_that_fails)
{
	struct issuer issuer = { .life_ms = 3600000 };

	lease_init(&issuer.lease, issue, &issuer);
	ck_assert_int_eq(use(&issuer, (struct lease_ticket){ 0 }), 0);
	issuer.rc = -EIO;
	issuer.lease.renew_ms = 0;
	ck_assert_int_eq(use(&issuer, (struct lease_ticket){ 0 }), 0);
	ck_assert_int_eq(use(&issuer, (struct lease_ticket){ 0 }), 0);
	ck_assert_int_eq(issuer.calls, 2);
	ck_assert_int_eq(use(&issuer, (struct lease_ticket){ 1, true }), -EIO);
	lease_release(&issuer.lease);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("rest");
	TCase *tests = tcase_create("offline");

	tcase_add_loop_test(tests, shows_a_source_without_secrets, 0,
			    COUNT_OF(sources));
	tcase_add_test(tests, takes_only_the_children_from_a_page);
	tcase_add_test(tests, keys_replace_keys_as_a_set);
	tcase_add_test(tests, hides_a_secret_that_the_quote_would_cut);
	tcase_add_test(tests, many_refusals_renew_once);
	tcase_add_test(tests, a_failed_renewal_fails_all_who_wait);
	tcase_add_test(tests, old_terms_outlive_an_early_renewal_that_fails);
	suite_add_tcase(suite, tests);
	return suite;
}
