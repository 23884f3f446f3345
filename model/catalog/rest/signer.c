#include "model/catalog/rest/signer.h"

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/base/jwrite.h"
#include "model/io/http/json.h"
#include "model/io/http/setting.h"

#define OLD_ROUTE "v1/aws/s3/sign"
#define REPLY_MAX_BYTES (64 * KIB)
#define KEEP_MS 30000

struct call {
	struct rest_signer *signer;
	const struct properties *grant;
	struct span body;
	struct rest_ticket ticket;
	bool renewed;
	bool old_route;
};

/* `name` starts with "s3.", which the specification has since dropped. */
static const char *get_in(const struct properties *settings, const char *name)
{
	const char *value = setting_get(settings, name + strlen("s3."));

	return value ? value : setting_get(settings, name);
}

static const char *get(const struct call *call, const char *name)
{
	const char *value = get_in(call->grant, name);

	return value ? value : get_in(&call->signer->session->given, name);
}

static void put_url(struct buffer *out, const struct call *call)
{
	const struct rest_session *session = call->signer->session;
	const char *endpoint = get(call, "s3.signer.endpoint");
	struct span base = span_of(get(call, "s3.signer.uri"));
	struct span route = span_trim(span_of(endpoint ? endpoint : OLD_ROUTE));

	if (!endpoint && !call->old_route) {
		buffer_put(out, buffer_span(&session->root));
		buffer_printf(out, "%s/sign", call->signer->table_route);
		return;
	}
	if (!base.len)
		base = span_of(rest_setting(session, "uri"));
	while (span_ends(base, SPAN("/")))
		base.len--;
	if (!span_starts(route, SPAN("http://")) &&
	    !span_starts(route, SPAN("https://"))) {
		span_skip(&route, SPAN("/"));
		buffer_printf(out, "%.*s/", SPAN_ARG(base));
	}
	escape_url(out, route, "%/!$&'()*+,;=:@?[]");
}

/* The user's credentials go to the catalog, and to a signer that they name. */
static bool is_trusted(const struct rest_session *session, struct span url)
{
	const char *named = get_in(&session->given, "s3.signer.uri");
	struct error ignored;
	struct url own;

	return url_leads_to(url, &session->auth.home) ||
	       (named && url_parse(&own, named, &ignored) == 0 &&
		url_leads_to(url, &own));
}

static int add_credentials(struct call *call, struct http_request *http,
			   struct error *err)
{
	struct rest_session *session = call->signer->session;
	const char *token = setting_get(call->grant, "token");

	/* A token that came with the table is the catalog's own to send. */
	if (token)
		return http_add_bearer(http, span_of(token), err);
	if (!is_trusted(session, buffer_span(&http->url)))
		return 0;
	return rest_auth_apply(&session->auth, &call->ticket, http, err);
}

static int refused(struct call *call, const struct http_request *http,
		   int status, struct error *err)
{
	struct rest_session *session = call->signer->session;

	if (!is_trusted(session, buffer_span(&http->url)))
		return error_set(err, -EACCES,
				 "%s (the signer is on another server, which "
				 "gets your credentials only with -o "
				 "s3.signer.uri=%.*s)",
				 err->message,
				 SPAN_ARG(url_origin(buffer_span(&http->url))));
	if (call->renewed ||
	    !rest_auth_refused(&session->auth, &call->ticket, status))
		return -EACCES;
	call->renewed = true;
	return -ERESTART;
}

/* Servers that predate the table's own route may name none. */
static bool lacks_route(const struct call *call, int status)
{
	return !get(call, "s3.signer.endpoint") &&
	       (status == HTTP_NOT_FOUND || status == HTTP_METHOD_NOT_ALLOWED ||
		status == HTTP_NOT_IMPLEMENTED);
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	SCOPED(http_request_release) struct http_request http = { 0 };
	struct call *call = context;
	struct rest_signer *signer = call->signer;
	int rc;

	put_url(&http.url, call);
	TRY(buffer_check(&http.url, err));
	if (!url_origin(buffer_span(&http.url)).len)
		return error_damaged(err, "the signer's address is no URL");
	http.body = call->body;
	http.limit = REPLY_MAX_BYTES;
	TRY(http_add_header(&http, "Content-Type", SPAN("application/json"),
			    err));
	TRY(add_credentials(call, &http, err));
	TRY(http_send(signer->session->http, &http, reply, err));
	if (http_succeeded(reply)) {
		signer->uses_old_route = call->old_route;
		return 0;
	}
	if (!call->old_route && lacks_route(call, reply->status)) {
		call->old_route = true;
		return -ERESTART;
	}
	rc = http_json_failure(&http, reply, err);
	return rc == -EACCES ? refused(call, &http, reply->status, err) : rc;
}

static void put_question(struct buffer *out,
			 const struct store_attempt *attempt)
{
	struct span lines = buffer_span(&attempt->http.headers);
	struct jwrite w = { .out = out, .compact = true };

	jwrite_open(&w, NULL, '{');
	jwrite_text(&w, "region", span_of(attempt->region));
	jwrite_text(&w, "method", span_of(http_method(&attempt->http)));
	jwrite_text(&w, "uri", buffer_span(&attempt->http.url));
	jwrite_open(&w, "headers", '{');
	while (lines.len) {
		struct span value = span_split(&lines, '\0');

		jwrite_key(&w, span_split(&value, ':'));
		jwrite_open(&w, NULL, '[');
		jwrite_text(&w, NULL, span_trim(value));
		jwrite_close(&w, ']');
	}
	jwrite_close(&w, '}');
	jwrite_close(&w, '}');
}

static int add_signed_header(struct http_request *request,
			     const struct jscan_member *header,
			     struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	SCOPED(buffer_release) struct buffer value = { 0 };
	struct span rest = jscan_elements(header->value), item;

	jscan_unescape(&name, header->key);
	while (jscan_next_element(&rest, &item)) {
		buffer_puts(&value, value.len ? ", " : "");
		jscan_put_text(&value, item);
	}
	TRY(buffer_check(&name, err));
	TRY(buffer_check(&value, err));
	if (http_has_header(request, buffer_text(&name)))
		return 0;
	if (strcasestr(name.data, "token") || strcasestr(name.data, "auth"))
		http_add_secret(request, buffer_span(&value));
	return http_add_header(request, name.data, buffer_span(&value), err);
}

int rest_apply_signature(struct http_request *request, struct span body,
			 struct error *err)
{
	SCOPED(buffer_release) struct buffer url = { 0 };
	struct jscan_member header;
	struct span rest, origin;

	TRY(http_json_object(&body, body, err));
	jscan_put_text(&url, jscan_get(body, "uri"));
	TRY(buffer_check(&url, err));
	origin = url_origin(buffer_span(&url));
	rest = jscan_members(jscan_get(body, "headers"));
	if (!origin.len || !rest.len)
		return error_damaged(err, "the reply lacks a uri or headers");
	/* What is secret already is the key to encrypted objects. */
	if (request->secrets.len &&
	    !span_equal(origin, url_origin(buffer_span(&request->url))))
		return error_damaged(err, "the reply names another server");
	request->url.len = 0;
	buffer_put(&request->url, buffer_span(&url));
	while (jscan_next_member(&rest, &header))
		TRY(add_signed_header(request, &header, err));
	return buffer_check(&request->url, err);
}

static struct rest_signature *slot_of(struct rest_signer *signer,
				      struct digest request)
{
	return &signer->kept[request.low % REST_SIGNATURES_KEPT];
}

static void recall(struct rest_signer *signer, struct digest request,
		   struct buffer *out)
{
	const struct rest_signature *slot = slot_of(signer, request);

	pthread_mutex_lock(&signer->lock);
	if (digest_equal(slot->request, request) &&
	    clock_steady_ms() < slot->until_ms)
		buffer_put(out, buffer_span(&slot->reply));
	pthread_mutex_unlock(&signer->lock);
}

/* Takes over the reply's bytes, and leaves others for it to release. */
static void keep(struct rest_signer *signer, struct digest request,
		 struct buffer *reply)
{
	struct rest_signature *slot = slot_of(signer, request);
	struct buffer old;

	pthread_mutex_lock(&signer->lock);
	old = slot->reply;
	*slot = (struct rest_signature){ request, clock_steady_ms() + KEEP_MS,
					 *reply };
	pthread_mutex_unlock(&signer->lock);
	*reply = old;
}

static int sign(struct rest_signer *signer, struct store_attempt *attempt,
		bool afresh, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer question = { 0 };
	struct call call = { .signer = signer, .grant = &attempt->grant };
	struct digest request;

	/* The table's own route is the catalog's, not another signer's. */
	call.old_route = signer->uses_old_route || get(&call, "s3.signer.uri");
	put_question(&question, attempt);
	TRY(buffer_check(&question, err));
	call.body = buffer_span(&question);
	request = digest_of(call.body);
	if (!afresh)
		recall(signer, request, &reply.body);
	TRY(buffer_check(&reply.body, err));
	if (!reply.body.len)
		TRY(http_persist(signer->session->http, try_once, &call, &reply,
				 err));
	TRY(rest_apply_signature(&attempt->http, buffer_span(&reply.body),
				 err));
	if (span_is(http_header(&reply, "Cache-Control"), "private"))
		keep(signer, request, &reply.body);
	return 0;
}

int rest_sign(struct rest_signer *signer, struct store_attempt *attempt,
	      bool afresh, struct error *err)
{
	int rc = sign(signer, attempt, afresh, err);

	return error_wrap(err, rc, "remote signing");
}

void rest_signer_release(struct rest_signer *signer)
{
	for (size_t i = 0; i < REST_SIGNATURES_KEPT; i++)
		buffer_release(&signer->kept[i].reply);
}
