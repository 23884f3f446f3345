/*
 * The input is in turn one of AWS's shared files, a reply of STS, what a
 * program prints or complains of, and a container's address. Nothing is sent,
 * and nothing is run.
 */
#include "model/io/aws/machine.h"
#include "model/io/aws/sts.h"
#include "model/io/command.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"
#include "tests/fuzz/fuzz.h"

static void parse_keys(int (*parse)(struct lease_terms *out, struct span text,
				    struct error *err),
		       struct span bytes)
{
	SCOPED(lease_terms_release) struct lease_terms terms = { 0 };
	struct error err;

	/* Success without keys would lead to unsigned requests. */
	if (parse(&terms, bytes, &err) >= 0 &&
	    !(setting_get(&terms.values, S3_ACCESS_KEY_ID) &&
	      setting_get(&terms.values, S3_SECRET_ACCESS_KEY)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(http_reply_release) struct http_reply reply = { HTTP_FORBIDDEN };
	SCOPED(properties_release) struct properties profile = { 0 };
	SCOPED(buffer_release) struct buffer text = { 0 };
	const struct span bytes = { size ? (const char *)data : "", size };
	struct error err;

	if (profile_parse(&profile, bytes, "profile", "a", &err) < 0)
		abort();
	parse_keys(aws_keys_parse, bytes);
	parse_keys(sts_parse_keys, bytes);
	buffer_put(&reply.body, bytes);
	if (sts_failure(&(struct http_request){ 0 }, &reply, &err) >= 0)
		abort();
	if (aws_container_put_url(&text, NULL, buffer_text(&reply.body),
				  &err) == 0 &&
	    !url_origin(buffer_span(&text)).len)
		abort();
	text.len = 0;
	command_put_complaint(&text, bytes);
	if (strchr(buffer_text(&text), '\n'))
		abort();
	return 0;
}
