#include "model/io/aws/sts.h"

#include <stdio.h>

#include "model/base/cancel.h"
#include "model/io/aws/endpoint.h"
#include "model/io/aws/region.h"
#include "model/io/aws/sigv4.h"
#include "model/io/http/setting.h"
#include "model/io/http/token.h"
#include "model/io/http/xml.h"

#define CHECK_KEYS "check the keys that ask for the role, or log in again"

/* Most come as a "bad request", so their codes decide. */
static const struct {
	const char *code;
	int rc;
	const char *advice;
} problems[] = {
	{ "AccessDenied", -EACCES,
	  "the role's trust policy must name you, and any external id" },
	{ "ExpiredToken", -EACCES, CHECK_KEYS },
	{ "ExpiredTokenException", -EACCES, "the token's file needs renewing" },
	{ "IDPCommunicationError", -EAGAIN },
	{ "InvalidClientTokenId", -EACCES, CHECK_KEYS },
	{ "InvalidIdentityToken", -EACCES,
	  "the account must know the token's issuer and audience" },
	{ "RegionDisabledException", -EACCES, "give another region" },
	{ "SignatureDoesNotMatch", -EACCES, CHECK_KEYS },
	{ "Throttling", -EAGAIN },
};

/* Keeps the members of the keys, or of the error, by their own names. */
static int take(void *context, const struct xml_element *element,
		struct error *err)
{
	struct span rest = element->path, parent = span_split(&rest, '/');

	if (span_is(parent, "Error") ||
	    (span_ends(parent, SPAN("Result")) &&
	     span_skip(&rest, SPAN("Credentials/"))))
		return properties_set(context, rest, span_trim(element->text),
				      err);
	return 0;
}

static int parse(struct properties *out, struct span xml, struct error *err)
{
	return xml_walk(xml, &(struct xml_visitor){ "STS", take, out }, err);
}

int sts_parse_keys(struct lease_terms *out, struct span xml, struct error *err)
{
	SCOPED(properties_release) struct properties reply = { 0 };

	TRY(parse(&reply, xml, err));
	return aws_keys_take_reply(out, &reply, err);
}

int sts_failure(const struct http_request *request,
		const struct http_reply *reply, struct error *err)
{
	SCOPED(properties_release) struct properties said = { 0 };
	SCOPED(buffer_release) struct buffer words = { 0 };
	const char *code, *message;
	int rc;

	if (parse(&said, buffer_span(&reply->body), err) == -ENOMEM)
		return -ENOMEM;
	code = setting_get(&said, "Code");
	message = setting_get(&said, "Message");
	buffer_puts(&words, code);
	buffer_puts(&words, code && message ? ": " : "");
	buffer_puts(&words, message);
	TRY(buffer_check(&words, err));
	rc = http_failure(request, reply, buffer_span(&words), err);
	for (size_t i = 0; rc != -ENOMEM && i < COUNT_OF(problems); i++) {
		if (!span_is(span_of(code), problems[i].code))
			continue;
		if (problems[i].advice)
			error_format(err, "%s; %s", err->message,
				     problems[i].advice);
		return problems[i].rc;
	}
	return rc;
}

static int begin(struct token_request *request, const struct sts *sts,
		 const char *action, const struct aws_role *role,
		 struct error *err)
{
	char usual_name[40];
	int rc;

	if (!aws_is_region(span_of(sts->region)))
		return error_set(err, -EINVAL, "'%s' is no name of a region",
				 sts->region);
	rc = aws_endpoint_put(&request->http.url, sts->endpoint, "sts",
			      sts->region, err);
	TRY(error_wrap(err, rc, "the endpoint of STS"));
	snprintf(usual_name, sizeof(usual_name), "icebergfs-%lld",
		 (long long)(clock_wall_ms() / 1000));
	request->failure = sts_failure;
	token_add_field(request, "Action", span_of(action));
	token_add_field(request, "Version", SPAN("2011-06-15"));
	token_add_field(request, "RoleArn", span_of(role->arn));
	token_add_field(
		request, "RoleSessionName",
		span_of(role->session_name ? role->session_name : usual_name));
	token_add_secret(request, "ExternalId", span_of(role->external_id));
	token_add_field(request, "DurationSeconds", span_of(role->duration_s));
	return buffer_check(&request->body, err);
}

static int finish(struct token_request *request, const struct sts *sts,
		  const struct aws_role *role, struct lease_terms *out,
		  struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	struct http_client *http;
	int rc;

	TRY(http_client_new(&http, sts->settings, err));
	rc = token_send(http, request, &reply, err);
	http_client_free(http);
	if (rc == 0)
		rc = sts_parse_keys(out, buffer_span(&reply.body), err);
	return error_wrap(err, rc, "asking STS for the role %s", role->arn);
}

int sts_assume(const struct sts *sts, const struct aws_role *role,
	       const struct properties *own_keys, struct lease_terms *out,
	       struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	const struct sigv4_scope scope = { sts->region, "sts",
					   clock_wall_ms() };

	TRY(begin(&request, sts, "AssumeRole", role, err));
	request.http.body = buffer_span(&request.body);
	TRY(sigv4_sign(&request.http, own_keys, &scope, err));
	return finish(&request, sts, role, out, err);
}

int sts_assume_with_token(const struct sts *sts, const struct aws_role *role,
			  const char *token_file, struct lease_terms *out,
			  struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	SCOPED(buffer_release) struct buffer token = { 0 };

	TRY(token_read_file(token_file, &token, err));
	TRY(begin(&request, sts, "AssumeRoleWithWebIdentity", role, err));
	token_add_secret(&request, "WebIdentityToken",
			 span_trim(buffer_span(&token)));
	return finish(&request, sts, role, out, err);
}
