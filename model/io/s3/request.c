#include "model/io/s3/request.h"

#include "model/base/cancel.h"
#include "model/io/aws/sigv4.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"
#include "model/io/s3/reply.h"

#define LISTING_MAX_BYTES (64 * MIB)
#define REGIONS_MAX_BYTES MIB

enum signer {
	SIGNED_BY_USER,
	SIGNED_BY_VENDOR,
	UNSIGNED_AS_ASKED,
	UNSIGNED_FOR_LACK,
	UNSIGNED_FOR_STRANGER /* the vendor chose the endpoint */
};

/* What lasts from one attempt to the next. */
struct call {
	const struct s3_storage *s3;
	const struct s3_request *request;
	struct span bucket;
	struct span key;
	struct lease_ticket user_ticket;
	struct lease_ticket vendor_ticket;
	bool renewed;
	bool moved;
};

struct attempt {
	struct properties grant; /* the keys, and the vendor's settings */
	struct s3_address address;
	enum signer signer;
	struct http_request http;
};

static void attempt_release(struct attempt *attempt)
{
	properties_release(&attempt->grant);
	http_request_release(&attempt->http);
}

/* Regions are never forgotten, so their text stays where it is. */
static void recall_region(struct s3_client *client, struct span bucket,
			  const char **region)
{
	size_t index;

	pthread_mutex_lock(&client->lock);
	index = map_find(&client->regions.names, bucket);
	if (index != MAP_ABSENT)
		*region = client->regions.values.items[index];
	pthread_mutex_unlock(&client->lock);
}

static int remember_region(struct s3_client *client, struct span bucket,
			   struct span region, struct error *err)
{
	int rc = 0;

	pthread_mutex_lock(&client->lock);
	if (client->regions.names.arena.bytes < REGIONS_MAX_BYTES)
		rc = properties_set(&client->regions, bucket, region, err);
	pthread_mutex_unlock(&client->lock);
	return rc;
}

static int choose_keys(struct call *call, struct attempt *attempt,
		       struct error *err)
{
	struct s3_client *client = call->s3->client;
	bool at_home;

	attempt->signer = SIGNED_BY_VENDOR;
	if (setting_get(&attempt->grant, S3_ACCESS_KEY_ID))
		return 0;
	TRY(s3_address_same(&client->address, &attempt->address, &at_home,
			    err));
	attempt->signer = at_home ? UNSIGNED_AS_ASKED : UNSIGNED_FOR_STRANGER;
	if (client->anonymous || !at_home)
		return 0;
	TRY(lease_get(&client->account.keys, &call->user_ticket,
		      &attempt->grant, err));
	attempt->signer = setting_get(&attempt->grant, S3_ACCESS_KEY_ID) ?
				  SIGNED_BY_USER :
				  UNSIGNED_FOR_LACK;
	return 0;
}

static int compose(struct call *call, struct attempt *attempt,
		   struct error *err)
{
	const struct s3_request *request = call->request;
	struct s3_vendor *vendor = call->s3->vendor;
	struct http_request *http = &attempt->http;

	attempt->address = call->s3->client->address;
	if (vendor) {
		TRY(vendor->grant(vendor, request->location,
				  &call->vendor_ticket, &attempt->grant, err));
		TRY(s3_address_update(&attempt->address, &attempt->grant, err));
	}
	TRY(choose_keys(call, attempt, err));
	recall_region(call->s3->client, call->bucket, &attempt->address.region);
	TRY(s3_address_put_url(&http->url, &attempt->address, call->bucket,
			       call->key, err));
	if (request->query)
		buffer_printf(&http->url, "?%s", request->query);
	http->limit = LISTING_MAX_BYTES;
	if (request->prepare)
		TRY(request->prepare(request->context, http, err));
	if (attempt->signer > SIGNED_BY_VENDOR)
		return 0;
	return sigv4_sign(http, &attempt->grant,
			  &(struct sigv4_scope){ attempt->address.region, "s3",
						 clock_wall_ms() },
			  err);
}

static int quote(const struct attempt *attempt, const struct http_reply *reply,
		 const struct s3_document *said, struct error *err)
{
	SCOPED(buffer_release) struct buffer words = { 0 };
	int rc;

	buffer_put(&words, said->code);
	if (said->code.len && said->message.len)
		buffer_puts(&words, ": ");
	buffer_put(&words, said->message);
	TRY(buffer_check(&words, err));
	rc = http_failure(&attempt->http, reply, buffer_span(&words), err);
	/* These come as a "bad request". */
	if (span_is(said->code, "ExpiredToken") ||
	    span_is(said->code, "InvalidToken") ||
	    span_is(said->code, "TokenRefreshRequired"))
		return -EACCES;
	return span_is(said->code, "RequestTimeout") ? -EAGAIN : rc;
}

static const char *advice(const struct attempt *attempt)
{
	if (attempt->signer == SIGNED_BY_VENDOR)
		return " (with the keys that the catalog gave)";
	if (attempt->signer == UNSIGNED_FOR_STRANGER)
		return " (the catalog chose this endpoint and gave no keys; "
		       "yours go there only if your s3.endpoint names it too)";
	if (attempt->signer != UNSIGNED_FOR_LACK)
		return "";
	if (setting_get(&attempt->grant, "s3.remote-signing-enabled") ||
	    setting_get(&attempt->grant, "s3.signer"))
		return " (the catalog gave no keys, and remote signing is not "
		       "supported)";
	return " (no keys were found in s3.access-key-id, AWS_ACCESS_KEY_ID "
	       "or an AWS profile)";
}

/* Keys may lapse unannounced, so one refusal earns a second try. */
static int refused(struct call *call, const struct attempt *attempt,
		   struct error *err)
{
	if (call->renewed || attempt->signer == UNSIGNED_AS_ASKED ||
	    attempt->signer == UNSIGNED_FOR_STRANGER)
		return error_set(err, -EACCES, "%s%s", err->message,
				 advice(attempt));
	call->renewed = true;
	if (attempt->signer == SIGNED_BY_VENDOR)
		call->vendor_ticket.refused = true;
	else
		call->user_ticket.refused = true;
	return -ERESTART;
}

static int judge(struct call *call, const struct attempt *attempt,
		 const struct http_reply *reply, struct error *err)
{
	SCOPED(s3_document_release) struct s3_document said = { 0 };
	struct span region = http_header(reply, "x-amz-bucket-region");
	int rc = s3_document_parse(&said, buffer_span(&reply->body), err);

	if (rc == -ENOMEM) /* any other body just leaves less to quote */
		return rc;
	if (!region.len)
		region = said.region;
	/* We take the region's name alone, and never the address offered. */
	if (!call->moved && s3_is_region(region) &&
	    !span_is(region, attempt->address.region)) {
		call->moved = true;
		TRY(remember_region(call->s3->client, call->bucket, region,
				    err));
		return -ERESTART;
	}
	rc = quote(attempt, reply, &said, err);
	if (rc == -EIO && !call->request->query &&
	    http_says_absent(reply, said.code.len))
		return error_set(err, -ENODATA, "missing from storage (%s)",
				 err->message);
	return rc == -EACCES ? refused(call, attempt, err) : rc;
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	SCOPED(attempt_release) struct attempt attempt = { 0 };
	struct call *call = context;

	TRY(compose(call, &attempt, err));
	TRY(http_send(call->s3->client->http, &attempt.http, reply, err));
	if (http_succeeded(reply) ||
	    reply->status == HTTP_RANGE_NOT_SATISFIABLE)
		return 0;
	return judge(call, &attempt, reply, err);
}

int s3_send(const struct s3_storage *s3, const struct s3_request *request,
	    struct http_reply *reply, struct error *err)
{
	struct location parts = location_split(span_of(request->location));
	struct call call = { s3, request, parts.authority };

	if (!request->query) {
		/* Without a key, the reply would be the bucket's listing. */
		if (parts.path.len < 2)
			return error_set(err, -ENODATA,
					 "names a bucket, not an object");
		call.key = span_after(parts.path, 1);
	}
	return http_persist(s3->client->http, try_once, &call, reply, err);
}
