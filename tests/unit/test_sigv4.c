#include "model/io/aws/account.h"
#include "model/io/aws/sigv4.h"
#include "model/io/http/setting.h"
#include "tests/unit/unit.h"

#define MAY_24_2013_MS INT64_C(1369353600000)

/* The worked examples of S3's documentation, with its sample keys. */
static const struct {
	const char *url;
	const char *signature;
} examples[] = {
	{ "https://examplebucket.s3.amazonaws.com/?lifecycle=",
	  "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543" },
	{ "https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J",
	  "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7" },
};

static void set(struct properties *p, const char *name, const char *value)
{
	struct error err;

	ck_assert_int_eq(setting_fill(p, name, value, &err), 0);
}

/* Gives the headers, a line each. */
static int sign(struct buffer *out, const char *url, const char *secret,
		const char *token)
{
	SCOPED(http_request_release) struct http_request request = { 0 };
	SCOPED(properties_release) struct properties keys = { 0 };
	const struct sigv4_scope scope = { "us-east-1", "s3", MAY_24_2013_MS };
	struct error err;

	set(&keys, S3_ACCESS_KEY_ID, "AKIAIOSFODNN7EXAMPLE");
	set(&keys, S3_SECRET_ACCESS_KEY, secret);
	set(&keys, S3_SESSION_TOKEN, token);
	buffer_puts(&request.url, url);
	TRY(sigv4_sign(&request, &keys, &scope, &err));
	for (struct span rest = buffer_span(&request.headers); rest.len;)
		buffer_printf(out, "%s\n", span_split(&rest, '\0').data);
	return 0;
}

START_TEST(signs_as_documented)
{
	SCOPED(buffer_release) struct buffer got = { 0 };
	SCOPED(buffer_release) struct buffer wanted = { 0 };

	ck_assert_int_eq(sign(&got, examples[_i].url,
			      "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", NULL),
			 0);
	buffer_printf(
		&wanted,
		"x-amz-date: 20130524T000000Z\n"
		"Authorization: AWS4-HMAC-SHA256 Credential="
		"AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
		"SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
		"Signature=%s\n",
		examples[_i].signature);
	ck_assert_str_eq(strchr(buffer_text(&got), '\n') + 1,
			 buffer_text(&wanted));
}
END_TEST

START_TEST(signs_the_session_token_too)
{
	SCOPED(buffer_release) struct buffer got = { 0 };

	ck_assert_int_eq(sign(&got, examples[0].url, "secret", "a/b="), 0);
	ck_assert(strstr(buffer_text(&got), "\nx-amz-security-token: a/b=\n"));
	ck_assert(strstr(buffer_text(&got), "date;x-amz-security-token, Sig"));
}
END_TEST

/* The signature is the one that botocore gives the same request. */
START_TEST(signs_a_body_and_the_amz_headers)
{
	SCOPED(http_request_release)
	struct http_request request = { .body = SPAN("{\"Name\":\"t\"}") };
	SCOPED(properties_release) struct properties keys = { 0 };
	const struct sigv4_scope scope = { "us-east-1", "glue",
					   MAY_24_2013_MS };
	struct error err;

	set(&keys, S3_ACCESS_KEY_ID, "id");
	set(&keys, S3_SECRET_ACCESS_KEY, "secret");
	buffer_puts(&request.url, "https://glue.us-east-1.amazonaws.com/");
	ck_assert_int_eq(http_add_header(&request, "X-Amz-Target",
					 SPAN("AWSGlue.GetTable"), &err),
			 0);
	ck_assert_int_eq(sigv4_sign(&request, &keys, &scope, &err), 0);
	ck_assert(span_ends(
		buffer_span(&request.headers),
		SPAN("x-amz-date;x-amz-target, Signature=2615c1e1a289e0f26319"
		     "7073060b7f7505d47e8af982686d8875e31ada0e4bd6\0")));
}
END_TEST

START_TEST(needs_a_secret)
{
	SCOPED(buffer_release) struct buffer got = { 0 };

	ck_assert_int_eq(sign(&got, examples[0].url, NULL, NULL), -EACCES);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sigv4");
	TCase *tests = tcase_create("signing");

	tcase_add_loop_test(tests, signs_as_documented, 0, COUNT_OF(examples));
	tcase_add_test(tests, signs_the_session_token_too);
	tcase_add_test(tests, signs_a_body_and_the_amz_headers);
	tcase_add_test(tests, needs_a_secret);
	suite_add_tcase(suite, tests);
	return suite;
}
