#include "model/io/s3/s3.h"

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/io/aws/account.h"
#include "model/io/aws/region.h"
#include "model/io/aws/sigv4.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"
#include "model/io/s3/address.h"
#include "model/io/s3/encryption.h"
#include "model/io/s3/reply.h"

#define REGIONS_MAX_BYTES MIB
#define REQUESTER_PAYS "s3.requester-pays"
#define REMOTE_SIGNING "s3.remote-signing-enabled"

struct s3 {
	struct store store;
	struct aws_account account;
	struct s3_address address;
	bool pays; /* only the user can say so, and no catalog */

	pthread_mutex_t lock;
	struct properties regions; /* by bucket, as servers have told us */
};

static int init(struct store *store, struct error *err)
{
	struct s3 *s3 = (struct s3 *)store;
	const struct properties *settings = &s3->account.settings;
	bool anonymous = false;

	s3->address.region = S3_DEFAULT_REGION;
	pthread_mutex_init(&s3->lock, NULL);
	TRY(aws_account_init(&s3->account, store->settings, "s3", err));
	TRY(s3_address_update(&s3->address, settings, err));
	TRY(properties_get_flag(settings, "s3.anonymous", &anonymous, err));
	TRY(properties_get_flag(settings, REQUESTER_PAYS, &s3->pays, err));
	store->login = anonymous ? NULL : &s3->account.keys;
	return http_client_new(&store->http, settings, err);
}

static void release(struct store *store)
{
	struct s3 *s3 = (struct s3 *)store;

	aws_account_release(&s3->account);
	properties_release(&s3->regions);
}

/* Regions are never forgotten, so their text stays where it is. */
static void recall_region(struct s3 *s3, struct span bucket,
			  const char **region)
{
	size_t index;

	pthread_mutex_lock(&s3->lock);
	index = map_find(&s3->regions.names, bucket);
	if (index != MAP_ABSENT)
		*region = s3->regions.values.items[index];
	pthread_mutex_unlock(&s3->lock);
}

static int remember_region(struct s3 *s3, struct span bucket,
			   struct span region, struct error *err)
{
	int rc = 0;

	pthread_mutex_lock(&s3->lock);
	if (s3->regions.names.arena.bytes < REGIONS_MAX_BYTES)
		rc = properties_set(&s3->regions, bucket, region, err);
	pthread_mutex_unlock(&s3->lock);
	return rc;
}

/* In the order that a signature wants. */
static void put_listing_query(struct buffer *url,
			      const struct store_request *request)
{
	buffer_putc(url, '?');
	if (request->token.len) {
		buffer_puts(url, "continuation-token=");
		escape_url(url, request->token, "");
		buffer_putc(url, '&');
	}
	if (!request->deep)
		buffer_puts(url, "delimiter=%2F&");
	if (request->encoded)
		buffer_puts(url, "encoding-type=url&");
	buffer_puts(url, "list-type=2&prefix=");
	escape_url(url, request->key, "");
}

static int address(struct store *store, struct store_attempt *attempt,
		   struct error *err)
{
	const struct store_request *request = attempt->request;
	struct s3 *s3 = (struct s3 *)store;
	struct s3_address address = s3->address;
	struct buffer *url = &attempt->http.url;

	TRY(s3_address_update(&address, &attempt->grant, err));
	TRY(s3_address_same(&s3->address, &address, &attempt->at_home, err));
	recall_region(s3, request->bucket, &address.region);
	attempt->region = address.region;
	TRY(s3_address_put_url(
		url, &address, request->bucket,
		request->is_listing ? (struct span){ 0 } : request->key, err));
	if (request->is_listing)
		put_listing_query(url, request);
	return buffer_check(url, err);
}

static bool has_keys(const struct store_attempt *attempt,
		     const struct properties *keys)
{
	(void)attempt;
	return setting_get(keys, S3_ACCESS_KEY_ID);
}

/* Changes *on only if the settings have a word on it. */
static void update_signing(bool *on, const struct properties *settings)
{
	struct error ignored;

	if (span_is(span_of(setting_get(settings, "s3.signer")),
		    "S3V4RestSigner"))
		*on = true;
	if (properties_get_flag(settings, REMOTE_SIGNING, on, &ignored) < 0)
		*on = false;
}

static bool wants_signer(const struct store *store,
			 const struct store_attempt *attempt)
{
	const struct properties *own =
		&((const struct s3 *)store)->account.settings;
	bool on = false;

	update_signing(&on, &attempt->grant);
	/* Keys among the options were given for this very catalog. */
	if (attempt->at_home && has_keys(attempt, own))
		on = false;
	update_signing(&on, own);
	return on;
}

static int authorise(struct store *store, struct store_attempt *attempt,
		     const struct properties *keys, struct error *err)
{
	const struct s3 *s3 = (struct s3 *)store;
	struct http_request *http = &attempt->http;
	const struct sigv4_scope scope = { attempt->region, "s3",
					   clock_wall_ms() };

	if (s3->pays)
		TRY(http_add_header(http, "x-amz-request-payer",
				    SPAN("requester"), err));
	if (!attempt->request->is_listing)
		TRY(s3_add_encryption(http, &attempt->grant,
				      attempt->at_home ? store->settings : NULL,
				      err));
	return keys ? sigv4_sign(http, keys, &scope, err) : 0;
}

static int parse_page(struct store_page *out, struct span body,
		      struct error *err)
{
	struct s3_document document = { 0 };
	int rc = s3_document_parse(&document, body, err);

	*out = document.page;
	/* XML has no way to spell most control characters. */
	out->needs_encoding = rc == -EBADMSG && document.is_listing;
	if (rc < 0 || document.is_listing)
		return rc;
	return error_damaged(err, "the reply is not a listing; is " S3_ENDPOINT
				  " an S3 server?");
}

#define LOG_IN "give new keys, or log in again"
#define CHECK_KEYS "check the AWS keys, and that they are for this endpoint"

/* Those with an `rc` come as a "bad request". */
static const struct {
	const char *code;
	int rc;
	const char *own_advice;
} problems[] = {
	{ "AccessDenied", 0,
	  "reading takes s3:GetObject and s3:ListBucket, and in some buckets "
	  "kms:Decrypt or " REQUESTER_PAYS "=true" },
	{ "ExpiredToken", -EACCES, LOG_IN },
	{ "InvalidAccessKeyId", 0, CHECK_KEYS },
	{ "InvalidToken", -EACCES, CHECK_KEYS },
	{ "RequestTimeout", -EAGAIN },
	{ "SignatureDoesNotMatch", 0, CHECK_KEYS },
	{ "TokenRefreshRequired", -EACCES, LOG_IN },
};

static void classify(struct span code, struct store_problem *out)
{
	for (size_t i = 0; i < COUNT_OF(problems); i++) {
		if (!span_is(code, problems[i].code))
			continue;
		out->rc = problems[i].rc;
		out->own_advice = problems[i].own_advice;
	}
}

static int parse_problem(struct store *store,
			 const struct store_attempt *attempt,
			 const struct http_reply *reply,
			 struct store_problem *out, struct error *err)
{
	SCOPED(s3_document_release) struct s3_document said = { 0 };
	struct span region = http_header(reply, "x-amz-bucket-region");

	if (s3_document_parse(&said, buffer_span(&reply->body), err) == -ENOMEM)
		return -ENOMEM;
	buffer_put(&out->words, said.code);
	if (said.code.len && said.message.len)
		buffer_puts(&out->words, ": ");
	buffer_put(&out->words, said.message);
	classify(said.code, out);
	/* Who may not list is not told outright that an object is missing. */
	if (!attempt->request->is_listing &&
	    strstr(buffer_text(&out->words), "to perform: s3:ListBucket")) {
		out->rc = -ENODATA;
		out->own_advice = NULL;
	}
	if (strstr(buffer_text(&out->words), "form of Server Side Encryption"))
		out->advice = "give its key with " S3_SSE_TYPE
			      "=custom and " S3_SSE_KEY;
	if (!region.len)
		region = said.region;
	/* We take the region's name alone, and never the address offered. */
	out->moved = aws_is_region(region) && !span_is(region, attempt->region);
	return out->moved ?
		       remember_region((struct s3 *)store,
				       attempt->request->bucket, region, err) :
		       0;
}

const struct store_kind s3_store = {
	.name = "S3",
	.schemes = (const char *const[]){ "s3", "s3a", "s3n", NULL },
	.form = "s3://BUCKET[/PREFIX]",
	.prefixes = (const char *const[]){ "s3.", "client.", NULL },
	.plain_settings =
		(const char *const[]){
			S3_REGION, "client.region", S3_PATH_STYLE,
			S3_FORCE_VIRTUAL, "s3.anonymous", "s3.profile-name",
			"client.profile-name", "s3.role-arn", "client.role-arn",
			"s3.role-session-name", "client.role-session-name",
			REMOTE_SIGNING, REQUESTER_PAYS, S3_SSE_TYPE, NULL },
	.endpoint_setting = S3_ENDPOINT,
	.key_set =
		(const char *const[]){ S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY,
				       S3_SESSION_TOKEN, NULL },
	.expiry_setting = "s3.session-token-expires-at-ms",
	.how_to_ask = "an s3.* option, such as s3.region",
	.where_keys_are = S3_ACCESS_KEY_ID ", " AWS_WHERE_KEYS_ARE,
	.struct_bytes = sizeof(struct s3),
	.is_bucket = url_is_name,
	.init = init,
	.release = release,
	.address = address,
	.has_keys = has_keys,
	.wants_signer = wants_signer,
	.authorise = authorise,
	.parse_page = parse_page,
	.parse_problem = parse_problem,
};
