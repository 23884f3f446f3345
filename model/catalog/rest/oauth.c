#include "model/catalog/rest/oauth.h"

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/catalog/rest/headers.h"
#include "model/catalog/rest/reply.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"

#define REPLY_MAX_BYTES MIB

struct exchange {
	const struct token_client *client;
	struct http_request request;
	struct buffer form;
};

static void exchange_release(struct exchange *exchange)
{
	http_request_release(&exchange->request);
	buffer_release(&exchange->form);
}

bool oauth_is_set_up(const struct properties *settings)
{
	return setting_get(settings, "credential") ||
	       setting_get(settings, OAUTH_CLIENT_SECRET);
}

void oauth_put_basic(struct buffer *out, const char *name, const char *password)
{
	SCOPED(buffer_release) struct buffer pair = { 0 };

	buffer_puts(&pair, name);
	buffer_putc(&pair, ':');
	buffer_puts(&pair, password);
	escape_base64(out, buffer_span(&pair));
	out->failed |= pair.failed;
}

static void add_field(struct exchange *exchange, const char *name,
		      struct span value)
{
	if (!value.len)
		return;
	buffer_printf(&exchange->form, "&%s=", name);
	escape_url(&exchange->form, value, "");
}

/* `credential` is [ID:]SECRET, and travels in the form. */
static void add_credential(struct exchange *exchange, const char *credential)
{
	struct span secret = span_of(credential);
	size_t start;

	if (strchr(credential, ':'))
		add_field(exchange, "client_id", span_split(&secret, ':'));
	start = exchange->form.len + strlen("&client_secret=");
	add_field(exchange, "client_secret", secret);
	http_add_secret(&exchange->request, secret);
	if (start < exchange->form.len)
		http_add_secret(
			&exchange->request,
			span_after(buffer_span(&exchange->form), start));
}

/* PyIceberg's auth.oauth2 settings travel in a header. */
static int add_client(struct exchange *exchange, struct error *err)
{
	const struct properties *settings = exchange->client->settings;
	const char *secret = setting_get(settings, OAUTH_CLIENT_SECRET);
	SCOPED(buffer_release) struct buffer value = { 0 };

	buffer_puts(&value, "Basic ");
	oauth_put_basic(&value, setting_get(settings, OAUTH_CLIENT_ID), secret);
	TRY(buffer_check(&value, err));
	http_add_secret(&exchange->request, span_of(secret));
	http_add_secret(&exchange->request,
			span_after(buffer_span(&value), strlen("Basic ")));
	return http_add_header(&exchange->request, "Authorization",
			       buffer_span(&value), err);
}

/* The catalog's own headers go along only to the catalog's own server. */
static int address(struct exchange *exchange, struct error *err)
{
	const struct token_client *client = exchange->client;
	const char *uri = setting_get(client->settings, "oauth2-server-uri");
	struct location parts = location_split(span_of(uri));
	struct buffer *url = &exchange->request.url;
	struct url server = { span_is(parts.scheme, "https"),
			      .host = parts.authority };

	if (!parts.scheme.len) {
		server = *client->home;
		url_put_origin(url, &server);
		buffer_put(url, server.path);
		buffer_puts(url, uri && uri[0] == '/' ? "" : "/");
	} else if (!server.secure && !span_is(parts.scheme, "http")) {
		return error_set(err, -EINVAL,
				 "oauth2-server-uri starts with http:// or "
				 "https://");
	}
	buffer_puts(url, uri ? uri : "v1/oauth/tokens");
	if (!server.host.len || !url_same_origin(&server, client->home))
		return 0;
	return rest_add_headers(&exchange->request, client->settings, err);
}

static int compose(struct exchange *exchange, struct error *err)
{
	const struct properties *settings = exchange->client->settings;
	const char *credential = setting_get(settings, "credential");
	const char *scope = setting_get(settings, "scope");

	buffer_puts(&exchange->form, "grant_type=client_credentials");
	if (credential)
		add_credential(exchange, credential);
	else
		TRY(add_client(exchange, err));
	add_field(exchange, "scope",
		  span_of(credential && !scope ? "catalog" : scope));
	add_field(exchange, "audience",
		  span_of(setting_get(settings, "audience")));
	add_field(exchange, "resource",
		  span_of(setting_get(settings, "resource")));
	TRY(buffer_check(&exchange->form, err));
	exchange->request.body = buffer_span(&exchange->form);
	exchange->request.limit = REPLY_MAX_BYTES;
	return address(exchange, err);
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	SCOPED(buffer_release) struct buffer words = { 0 };
	struct exchange *exchange = context;
	int rc;

	TRY(http_send(exchange->client->http, &exchange->request, reply, err));
	if (http_succeeded(reply))
		return 0;
	rest_put_problem(&words, buffer_span(&reply->body));
	TRY(buffer_check(&words, err));
	rc = http_failure(&exchange->request, reply, buffer_span(&words), err);
	return reply->status == HTTP_BAD_REQUEST ? -EACCES : rc;
}

int oauth_fetch_token(const struct token_client *client,
		      struct lease_terms *out, struct error *err)
{
	SCOPED(exchange_release) struct exchange exchange = { client };
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	int64_t asked_ms = clock_wall_ms(), life_s;
	struct span said;

	TRY(compose(&exchange, err));
	TRY(http_persist(client->http, try_once, &exchange, &reply, err));
	TRY(rest_parse_object(&said, buffer_span(&reply.body), err));
	TRY(setting_fill_json(&out->values, "token",
			      jscan_get(said, "access_token"), err));
	if (!setting_get(&out->values, "token"))
		return error_damaged(err, "the reply has no access_token");
	life_s = jscan_int64_or(jscan_get(said, "expires_in"), 0);
	if (life_s > 0 && life_s < INT32_MAX)
		out->expires_ms = asked_ms + life_s * 1000;
	return 0;
}
