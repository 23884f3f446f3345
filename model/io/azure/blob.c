#include "model/io/azure/blob.h"

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/io/azure/account.h"
#include "model/io/azure/entra.h"
#include "model/io/azure/reply.h"
#include "model/io/azure/shared_key.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"

#define AZURE_ANON "adls.anon"
#define FORM "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net[/PREFIX]"

struct azure {
	struct store store;
	struct properties settings; /* with what the variables add */
	struct lease keys;
};

static int renew(void *context, struct lease_terms *out, struct error *err)
{
	const struct azure *azure = context;

	if (azure_has_any_keys(&azure->settings))
		return properties_merge(&out->values, &azure->settings, err);
	TRY(entra_login(&azure->settings, azure->store.http,
			ENTRA_SCOPE_STORAGE, out, err));
	return setting_fill(&out->values, AZURE_TOKEN,
			    setting_get(&out->values, TOKEN_SETTING), err);
}

static int init(struct store *store, struct error *err)
{
	struct azure *azure = (struct azure *)store;
	bool anonymous = false;

	lease_init(&azure->keys, renew, azure);
	TRY(properties_merge(&azure->settings, store->settings, err));
	TRY(azure_fill_settings(&azure->settings, err));
	TRY(properties_get_flag(store->settings, AZURE_ANON, &anonymous, err));
	store->login = anonymous ? NULL : &azure->keys;
	return http_client_new(&store->http, store->settings, err);
}

static void release(struct store *store)
{
	struct azure *azure = (struct azure *)store;

	lease_release(&azure->keys);
	properties_release(&azure->settings);
}

static bool is_bucket(struct span authority)
{
	struct azure_bucket bucket;

	return azure_bucket_parse(&bucket, authority);
}

/* The same blobs lie behind both of an account's hosts. */
static void put_bucket(struct buffer *out, struct span authority)
{
	struct azure_bucket bucket;

	if (azure_bucket_parse(&bucket, authority) && bucket.domain.len &&
	    span_starts(span_after(authority, bucket.container.len + 1 +
						      bucket.account.len),
			SPAN(".blob.")))
		buffer_printf(
			out, "%.*s@%.*s.dfs.%.*s", SPAN_ARG(bucket.container),
			SPAN_ARG(bucket.account), SPAN_ARG(bucket.domain));
	else
		buffer_put(out, authority);
}

static struct azure_bucket bucket_of(const struct store_attempt *attempt)
{
	struct azure_bucket bucket;

	azure_bucket_parse(&bucket, attempt->request->bucket);
	if (!bucket.account.len)
		bucket.account = attempt->account;
	return bucket;
}

/* Appends the account's URL, and says in `attempt` whether it is at home. */
static int put_server(const struct azure *azure, struct store_attempt *attempt,
		      const struct azure_bucket *bucket, struct error *err)
{
	SCOPED(buffer_release) struct buffer own = { 0 };
	SCOPED(buffer_release) struct buffer granted = { 0 };
	struct url home = { 0 }, server;
	int rc = 0;

	if (azure_put_stated_url(&own, &azure->settings, bucket) ||
	    azure_put_public_url(&own, bucket))
		rc = own.failed ?
			     error_memory(err) :
			     url_parse_endpoint(&home, buffer_text(&own), err);
	server = home;
	if (rc == 0 && azure_put_stated_url(&granted, &attempt->grant, bucket))
		rc = granted.failed ?
			     error_memory(err) :
			     url_parse_endpoint(&server, buffer_text(&granted),
						err);
	TRY(error_wrap(err, rc, "the account's endpoint"));
	if (!server.host.len)
		return error_set(
			err, -ENOTSUP,
			"%.*s is none of Azure's domains; to go there, "
			"give the account's URL as " AZURE_ACCOUNT_HOST,
			SPAN_ARG(bucket->domain));
	attempt->at_home = url_same_origin(&server, &home);
	url_put_origin(&attempt->http.url, &server);
	buffer_put(&attempt->http.url, server.path);
	return 0;
}

/* In the order that a signature wants. */
static void put_listing_query(struct buffer *url,
			      const struct store_request *request)
{
	url_put_field(url, "comp", SPAN("list"));
	url_put_field(url, "delimiter", span_of(request->deep ? "" : "/"));
	url_put_field(url, "include", SPAN("metadata"));
	url_put_field(url, "marker", request->token);
	url_put_field(url, "prefix", request->key);
	url_put_field(url, "restype", SPAN("container"));
}

static int address(struct store *store, struct store_attempt *attempt,
		   struct error *err)
{
	const struct store_request *request = attempt->request;
	const struct azure *azure = (struct azure *)store;
	struct buffer *url = &attempt->http.url;
	struct azure_bucket bucket;

	attempt->account = azure_stated_account(&attempt->grant);
	if (!attempt->account.len)
		attempt->account = azure_stated_account(&azure->settings);
	bucket = bucket_of(attempt);
	if (!url_is_name(bucket.account))
		return error_set(err, -EIO,
				 "names no account: write " FORM
				 ", or give " AZURE_ACCOUNT_NAME);
	TRY(put_server(azure, attempt, &bucket, err));
	buffer_printf(url, "/%.*s", SPAN_ARG(bucket.container));
	if (request->is_listing) {
		put_listing_query(url, request);
	} else {
		buffer_putc(url, '/');
		escape_url(url, request->key, "/");
	}
	return buffer_check(url, err);
}

static bool has_keys(const struct store_attempt *attempt,
		     const struct properties *keys)
{
	struct azure_bucket bucket = bucket_of(attempt);
	struct azure_keys found = azure_find_keys(keys, &bucket);

	return found.sas.len || found.shared_key.len || found.token.len;
}

/* A SAS is a query, which people paste with its '?' or without. */
static int add_sas(struct http_request *request, struct span sas,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer plain = { 0 };

	span_skip(&sas, SPAN("?"));
	while (sas.len) {
		struct span value = span_split(&sas, '&');
		struct span name = span_split(&value, '=');
		size_t start;

		buffer_putc(&request->url,
			    strchr(buffer_text(&request->url), '?') ? '&' :
								      '?');
		escape_url(&request->url, name, "");
		buffer_putc(&request->url, '=');
		start = request->url.len;
		escape_url(&request->url, value, "%");
		if (!span_is(name, "sig"))
			continue;
		unescape_percent(&plain, value);
		http_add_secret(request, buffer_span(&plain));
		http_add_secret(request,
				span_after(buffer_span(&request->url), start));
	}
	return buffer_check(&plain, err);
}

static int authorise(struct store *store, struct store_attempt *attempt,
		     const struct properties *keys, struct error *err)
{
	struct azure_bucket bucket = bucket_of(attempt);
	struct http_request *http = &attempt->http;
	struct azure_keys found;

	(void)store;
	TRY(http_add_header(http, "x-ms-version", SPAN(AZURE_VERSION), err));
	if (!keys)
		return 0;
	found = azure_find_keys(keys, &bucket);
	if (found.sas.len)
		return add_sas(http, found.sas, err);
	if (found.token.len)
		return http_add_bearer(http, found.token, err);
	return azure_sign(http, bucket.account, found.shared_key,
			  clock_wall_ms(), err);
}

static int parse_problem(struct store *store,
			 const struct store_attempt *attempt,
			 const struct http_reply *reply,
			 struct store_problem *out, struct error *err)
{
	(void)store, (void)attempt;
	return azure_parse_problem(reply, out, err);
}

const struct store_kind azure_store = {
	.name = "Azure",
	.schemes = (const char *const[]){ "abfss", "abfs", "wasbs", "wasb",
					  "az", NULL },
	.form = FORM,
	.prefixes = (const char *const[]){ "adls.", NULL },
	.plain_settings = (const char *const[]){ AZURE_ACCOUNT_NAME, AZURE_ANON,
						 AZURE_SCHEME, ENTRA_TENANT_ID,
						 ENTRA_CLIENT_ID, NULL },
	.endpoint_setting = AZURE_ACCOUNT_HOST,
	.key_set = (const char *const[]){ AZURE_SAS_TOKEN, NULL },
	.expiry_setting = AZURE_SAS_TOKEN "-expires-at-ms",
	.how_to_ask = "an adls.* option, such as " AZURE_ACCOUNT_NAME,
	.where_keys_are = "adls.* options for this account, AZURE_* variables "
			  "or the files of 'az login'",
	.struct_bytes = sizeof(struct azure),
	.lacks_suffix_ranges = true,
	.is_bucket = is_bucket,
	.put_bucket = put_bucket,
	.init = init,
	.release = release,
	.address = address,
	.has_keys = has_keys,
	.authorise = authorise,
	.parse_page = azure_parse_page,
	.parse_problem = parse_problem,
};
