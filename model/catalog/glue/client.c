#include "model/catalog/glue/client.h"

#include <strings.h>

#include "model/base/cancel.h"
#include "model/base/jwrite.h"
#include "model/base/limits.h"
#include "model/catalog/glue/glue.h"
#include "model/catalog/glue/reply.h"
#include "model/io/aws/endpoint.h"
#include "model/io/aws/region.h"
#include "model/io/aws/sigv4.h"
#include "model/io/http/setting.h"

#define ENDPOINT "glue.endpoint"
#define REGION "glue.region"
#define CATALOG_ID "glue.id"

enum verdict {
	OTHER,
	ABSENT,
	FORBIDDEN,
	BAD_KEYS,
	PASSING
};

/* Nearly all of Glue's failures have the status 400, so their names decide. */
static const struct {
	const char *name;
	enum verdict verdict;
} exceptions[] = {
	{ "AccessDeniedException", FORBIDDEN },
	{ "EntityNotFoundException", ABSENT },
	{ "ExpiredTokenException", BAD_KEYS },
	{ "InvalidClientTokenId", BAD_KEYS },
	{ "InvalidSignatureException", BAD_KEYS },
	{ "OperationTimeoutException", PASSING },
	{ "ThrottlingException", PASSING },
	{ "UnrecognizedClientException", BAD_KEYS },
};

struct exchange {
	struct glue_client *client;
	struct glue_call *call;
	struct buffer body;
	struct lease_ticket ticket;
	bool renewed;
};

static void put_member(struct jwrite *w, const char *key, const char *value)
{
	if (value)
		jwrite_text(w, key, span_of(value));
}

static void put_body(struct exchange *exchange)
{
	struct jwrite w = { .out = &exchange->body, .compact = true };
	const struct glue_call *call = exchange->call;

	jwrite_open(&w, NULL, '{');
	put_member(&w, "CatalogId", exchange->client->catalog_id);
	put_member(&w, "DatabaseName", call->database);
	put_member(&w, "Name", call->name);
	put_member(&w, "NextToken", call->next_token);
	if (call->only_one)
		jwrite_number(&w, "MaxResults", 1);
	jwrite_close(&w, '}');
}

static int compose(struct exchange *exchange, struct http_request *request,
		   struct error *err)
{
	SCOPED(properties_release) struct properties keys = { 0 };
	SCOPED(buffer_release) struct buffer target = { 0 };
	struct glue_client *client = exchange->client;
	struct sigv4_scope scope = { .region = client->region,
				     .service = "glue" };

	buffer_put(&request->url, buffer_span(&client->url));
	buffer_printf(&target, "AWSGlue.%s", exchange->call->action);
	TRY(buffer_check(&request->url, err));
	TRY(buffer_check(&target, err));
	request->body = buffer_span(&exchange->body);
	request->limit = LIMIT_CATALOG_REPLY_BYTES;
	TRY(http_add_header(request, "Content-Type",
			    SPAN("application/x-amz-json-1.1"), err));
	TRY(http_add_header(request, "X-Amz-Target", buffer_span(&target),
			    err));
	TRY(lease_get(&client->account.keys, &exchange->ticket, &keys, err));
	if (!setting_get(&keys, S3_ACCESS_KEY_ID))
		return error_set(err, -EACCES,
				 "no AWS keys were found in "
				 "glue.access-key-id, " AWS_WHERE_KEYS_ARE);
	scope.time_ms = clock_wall_ms();
	return sigv4_sign(request, &keys, &scope, err);
}

static enum verdict judge(struct span problem)
{
	struct span name = span_split(&problem, ':');

	for (size_t i = 0; i < COUNT_OF(exceptions); i++)
		if (span_is(name, exceptions[i].name))
			return exceptions[i].verdict;
	return OTHER;
}

/* Keys may have been replaced, so they are looked for once more. */
static int refused_keys(struct exchange *exchange, struct error *err)
{
	if (exchange->renewed)
		return error_set(err, -EACCES,
				 "%s; check the AWS keys, or log in again",
				 err->message);
	exchange->renewed = exchange->ticket.refused = true;
	return -ERESTART;
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	SCOPED(http_request_release) struct http_request request = { 0 };
	SCOPED(buffer_release) struct buffer words = { 0 };
	struct exchange *exchange = context;
	int rc;

	TRY(compose(exchange, &request, err));
	TRY(http_send(exchange->client->http, &request, reply, err));
	if (http_succeeded(reply))
		return 0;
	glue_put_problem(&words, http_header(reply, "x-amzn-ErrorType"),
			 buffer_span(&reply->body));
	TRY(buffer_check(&words, err));
	rc = http_failure(&request, reply, buffer_span(&words), err);
	switch (judge(buffer_span(&words))) {
	case ABSENT:
		return -ENOENT;
	case FORBIDDEN:
		exchange->call->forbidden = true;
		return error_set(err, -EACCES,
				 "%s; ask for glue:%s in IAM, and in Lake "
				 "Formation if that is in use",
				 err->message, exchange->call->action);
	case BAD_KEYS:
		return refused_keys(exchange, err);
	case PASSING:
		return -EAGAIN;
	default:
		return rc == -EACCES ? refused_keys(exchange, err) : rc;
	}
}

int glue_send(struct glue_client *client, struct glue_call *call,
	      struct error *err)
{
	struct exchange exchange = { client, call };
	int rc;

	put_body(&exchange);
	rc = buffer_check(&exchange.body, err);
	if (rc == 0)
		rc = http_persist(client->http, try_once, &exchange,
				  &call->reply, err);
	buffer_release(&exchange.body);
	if (rc == 0)
		return 1;
	error_prepend(err, "%s", call->action);
	return rc == -ENOENT ? 0 : rc;
}

void glue_call_release(struct glue_call *call)
{
	http_reply_release(&call->reply);
}

/* The id may also follow the scheme in SOURCE, with or without slashes. */
static int fill_id(struct properties *settings, struct error *err)
{
	const char *uri = setting_get(settings, "uri");

	if (!uri || strncasecmp(uri, GLUE_SCHEME, strlen(GLUE_SCHEME)) != 0)
		return 0;
	uri += strlen(GLUE_SCHEME);
	return setting_fill(settings, CATALOG_ID, uri + strspn(uri, "/"), err);
}

/* As botocore looks for them. The s3.* settings are storage's, not Glue's. */
static int fill_place(struct properties *settings, struct error *err)
{
	SCOPED(profile_release) struct profile profile = { 0 };
	const char *name = setting_get(settings, "glue.profile-name");

	TRY(profile_load(&profile,
			 name ? name :
				setting_get(settings, "client.profile-name"),
			 err));
	TRY(profile_check_exists(&profile, err));

	const char *const fallbacks[][2] = {
		{ ENDPOINT, aws_endpoint_find(&profile, "glue") },
		{ REGION, setting_get(settings, "client.region") },
		{ REGION, setting_variable("AWS_REGION") },
		{ REGION, setting_variable("AWS_DEFAULT_REGION") },
		{ REGION, profile_get(&profile, "region") },
		{ "http.retries", setting_get(settings, "glue.max-retries") },
	};

	for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
		TRY(setting_fill(settings, fallbacks[i][0], fallbacks[i][1],
				 err));
	return 0;
}

int glue_client_init(struct glue_client *client, const struct properties *given,
		     struct error *err)
{
	SCOPED(properties_release) struct properties filled = { 0 };
	const struct properties *settings = &client->account.settings;
	int rc;

	TRY(properties_merge(&filled, given, err));
	TRY(fill_id(&filled, err));
	TRY(fill_place(&filled, err));
	TRY(aws_account_init(&client->account, &filled, "glue", err));
	client->catalog_id = setting_get(settings, CATALOG_ID);
	client->region = setting_get(settings, REGION);
	if (!aws_is_region(span_of(client->region)))
		return error_set(err, -EINVAL,
				 "Glue needs a region: give " REGION
				 ", or set AWS_REGION");
	rc = aws_endpoint_put(&client->url, setting_get(settings, ENDPOINT),
			      "glue", client->region, err);
	TRY(error_wrap(err, rc, ENDPOINT));
	return http_client_new(&client->http, settings, err);
}

void glue_client_release(struct glue_client *client)
{
	http_client_free(client->http);
	aws_account_release(&client->account);
	buffer_release(&client->url);
}
