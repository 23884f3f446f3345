#include "model/io/google/gcs.h"

#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/io/google/login.h"
#include "model/io/http/json.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"
#include "model/io/remote/extent.h"

#define GCS_TOKEN "gcs.oauth2.token"
#define GCS_HOST "gcs.service.host"
#define GCS_NO_AUTH "gcs.no-auth"
#define GCS_PROJECT "gcs.project-id"
#define GCS_USER_PROJECT "gcs.user-project"
#define GCS_REQUESTER_PAYS "gcs.requester-pays"
#define SCOPE "https://www.googleapis.com/auth/devstorage.read_only"
#define FIELDS "kind,nextPageToken,prefixes,items(name,size,etag,updated)"

struct gcs {
	struct store store;
	struct url home;
	const char *payer; /* the project that is billed, or NULL */
	struct lease token;
};

static int renew(void *context, struct lease_terms *out, struct error *err)
{
	const struct store *store = context;
	const char *token = setting_get(store->settings, GCS_TOKEN);

	/* As gcsfs spells "no token, but my login". */
	if (!token || !strcmp(token, "google_default")) {
		TRY(google_login(store->settings, store->http, SCOPE, out,
				 err));
		token = setting_get(&out->values, TOKEN_SETTING);
	}
	return setting_fill(&out->values, GCS_TOKEN, token, err);
}

static int parse_host(struct url *out, const char *text, struct error *err)
{
	int rc = url_parse_endpoint(out, text, err);

	/* Some give the API's own root. */
	if (rc == 0 && span_ends(out->path, SPAN("/storage/v1")))
		out->path.len -= strlen("/storage/v1");
	return error_wrap(err, rc, GCS_HOST);
}

static int find_home(struct gcs *gcs, struct error *err)
{
	const char *host = setting_get(gcs->store.settings, GCS_HOST);
	const char *emulator = setting_variable("STORAGE_EMULATOR_HOST");

	if (host || !emulator)
		return parse_host(&gcs->home,
				  host ? host : "storage.googleapis.com", err);
	TRY(parse_host(&gcs->home, emulator, err));
	gcs->home.secure &= strstr(emulator, "://") != NULL;
	return 0;
}

static int find_payer(struct gcs *gcs, struct error *err)
{
	const struct properties *settings = gcs->store.settings;
	bool pays = false;

	TRY(properties_get_flag(settings, GCS_REQUESTER_PAYS, &pays, err));
	gcs->payer = setting_get(settings, GCS_USER_PROJECT);
	if (pays && !gcs->payer)
		gcs->payer = setting_get(settings, GCS_PROJECT);
	if (pays && !gcs->payer)
		return error_set(err, -EINVAL,
				 GCS_REQUESTER_PAYS " needs the project that "
						    "pays, as " GCS_PROJECT);
	return 0;
}

static int init(struct store *store, struct error *err)
{
	struct gcs *gcs = (struct gcs *)store;
	bool anonymous = span_is(
		span_of(setting_get(store->settings, GCS_TOKEN)), "anon");

	lease_init(&gcs->token, renew, store);
	TRY(find_home(gcs, err));
	TRY(find_payer(gcs, err));
	TRY(properties_get_flag(store->settings, GCS_NO_AUTH, &anonymous, err));
	store->login = anonymous ? NULL : &gcs->token;
	return http_client_new(&store->http, store->settings, err);
}

static void release(struct store *store)
{
	lease_release(&((struct gcs *)store)->token);
}

static void put_listing_query(struct buffer *url,
			      const struct store_request *request)
{
	url_put_field(url, "fields", SPAN(FIELDS));
	url_put_field(url, "prettyPrint", SPAN("false"));
	url_put_field(url, "delimiter", span_of(request->deep ? "" : "/"));
	url_put_field(url, "pageToken", request->token);
	url_put_field(url, "prefix", request->key);
}

static int address(struct store *store, struct store_attempt *attempt,
		   struct error *err)
{
	const struct store_request *request = attempt->request;
	const char *granted = setting_get(&attempt->grant, GCS_HOST);
	struct buffer *url = &attempt->http.url;
	struct gcs *gcs = (struct gcs *)store;
	struct url server = gcs->home;

	if (granted)
		TRY(parse_host(&server, granted, err));
	attempt->at_home = url_same_origin(&server, &gcs->home);
	url_put_origin(url, &server);
	buffer_put(url, server.path);
	buffer_printf(url, "/storage/v1/b/%.*s/o", SPAN_ARG(request->bucket));
	if (request->is_listing) {
		put_listing_query(url, request);
	} else {
		buffer_putc(url, '/');
		escape_url(url, request->key, "");
		url_put_field(url, "alt", SPAN("media"));
	}
	url_put_field(url, "userProject", span_of(gcs->payer));
	return buffer_check(url, err);
}

static bool has_keys(const struct store_attempt *attempt,
		     const struct properties *keys)
{
	(void)attempt;
	return setting_get(keys, GCS_TOKEN);
}

static int authorise(struct store *store, struct store_attempt *attempt,
		     const struct properties *keys, struct error *err)
{
	(void)store;
	if (!keys)
		return 0;
	return http_add_bearer(&attempt->http,
			       span_trim(span_of(setting_get(keys, GCS_TOKEN))),
			       err);
}

/* Anything but a string leaves *out empty. */
static int keep_text(struct store_page *page, struct span json,
		     struct span *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	if (jscan_is_string(json))
		jscan_put_text(&text, json);
	TRY(buffer_check(&text, err));
	return store_page_keep(page, buffer_span(&text), out, err);
}

static int add_object(struct store_page *page, struct span item,
		      struct error *err)
{
	struct store_page_draft *draft = &page->draft;
	int64_t size = jscan_int64_or(jscan_get(item, "size"), -1);
	struct span updated;

	TRY(keep_text(page, jscan_get(item, "name"), &draft->entry.name, err));
	TRY(keep_text(page, jscan_get(item, "etag"), &draft->etag, err));
	TRY(keep_text(page, jscan_get(item, "updated"), &updated, err));
	draft->sized = size >= 0;
	draft->entry.status.size = (uint64_t)size;
	if (!http_parse_instant(updated, &draft->entry.status.modified_ms))
		return error_damaged(err, "a listed object's time is bad");
	return store_page_add(page, false, err);
}

static int parse_page(struct store_page *out, struct span body,
		      struct error *err)
{
	struct span objects, folders, item;

	TRY(http_json_object(&body, body, err));
	if (!span_is(jscan_get(body, "kind"), "\"storage#objects\""))
		return error_damaged(err,
				     "the reply is not a listing; is " GCS_HOST
				     " a Cloud Storage server?");
	objects = jscan_elements(jscan_get(body, "items"));
	while (jscan_next_element(&objects, &item))
		TRY(add_object(out, item, err));
	folders = jscan_elements(jscan_get(body, "prefixes"));
	while (jscan_next_element(&folders, &item)) {
		TRY(keep_text(out, item, &out->draft.entry.name, err));
		TRY(store_page_add(out, true, err));
	}
	TRY(keep_text(out, jscan_get(body, "nextPageToken"), &out->next_token,
		      err));
	out->truncated = out->next_token.len > 0;
	return 0;
}

/* A request for an object's bytes is refused in plain text, and not in JSON. */
static int parse_problem(struct store *store,
			 const struct store_attempt *attempt,
			 const struct http_reply *reply,
			 struct store_problem *out, struct error *err)
{
	struct span body = buffer_span(&reply->body);
	bool is_googles = http_header(reply, "X-GUploader-UploadID").data ||
			  span_starts(body, SPAN("No such object"));

	(void)store, (void)err;
	http_json_put_problem(&out->words, body);
	if (!out->words.len && is_googles && !span_starts(body, SPAN("<")))
		buffer_put(&out->words, body);
	if (reply->status == HTTP_UNAUTHORIZED &&
	    http_has_header(&attempt->http, "Authorization"))
		out->own_advice =
			"the token is wrong or has lapsed, as most do "
			"after an hour; give a new one, or log in again";
	if (reply->status == HTTP_FORBIDDEN)
		out->own_advice =
			"reading takes the role Storage Object Viewer";
	if (strcasestr(buffer_text(&out->words), "requester pays"))
		out->advice = "to pay, give " GCS_USER_PROJECT "=PROJECT";
	return 0;
}

const struct store_kind gcs_store = {
	.name = "Google Cloud Storage",
	.schemes = (const char *const[]){ "gs", "gcs", NULL },
	.form = "gs://BUCKET[/PREFIX]",
	.prefixes = (const char *const[]){ "gcs.", NULL },
	.plain_settings = (const char *const[]){ GCS_NO_AUTH, GCS_PROJECT,
						 GCS_USER_PROJECT,
						 GCS_REQUESTER_PAYS, NULL },
	.endpoint_setting = GCS_HOST,
	.key_set = (const char *const[]){ GCS_TOKEN, NULL },
	.expiry_setting = GCS_TOKEN "-expires-at",
	.how_to_ask = "a gcs.* option, such as " GCS_PROJECT,
	.where_keys_are = GCS_TOKEN ", GOOGLE_APPLICATION_CREDENTIALS or the "
				    "file of 'gcloud auth application-default "
				    "login'",
	.struct_bytes = sizeof(struct gcs),
	.is_bucket = url_is_name,
	.init = init,
	.release = release,
	.address = address,
	.has_keys = has_keys,
	.authorise = authorise,
	.parse_page = parse_page,
	.parse_problem = parse_problem,
};
