#include "model/catalog/rest/oauth.h"

#include "model/base/escape.h"
#include "model/catalog/rest/headers.h"
#include "model/io/http/setting.h"
#include "model/io/http/token.h"
#include "model/io/location.h"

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

/* `credential` is [ID:]SECRET, and travels in the form. */
static void add_credential(struct token_request *request,
			   const char *credential)
{
	struct span secret = span_of(credential);

	if (strchr(credential, ':'))
		token_add_field(request, "client_id", span_split(&secret, ':'));
	token_add_secret(request, "client_secret", secret);
}

/* PyIceberg's auth.oauth2 settings travel in a header. */
static int add_client(const struct token_client *client,
		      struct token_request *request, struct error *err)
{
	const struct properties *settings = client->settings;
	const char *secret = setting_get(settings, OAUTH_CLIENT_SECRET);
	SCOPED(buffer_release) struct buffer value = { 0 };

	buffer_puts(&value, "Basic ");
	oauth_put_basic(&value, setting_get(settings, OAUTH_CLIENT_ID), secret);
	TRY(buffer_check(&value, err));
	http_add_secret(&request->http, span_of(secret));
	http_add_secret(&request->http,
			span_after(buffer_span(&value), strlen("Basic ")));
	return http_add_header(&request->http, "Authorization",
			       buffer_span(&value), err);
}

/* The catalog's own headers go along only to the catalog's own server. */
static int address(const struct token_client *client,
		   struct token_request *request, struct error *err)
{
	const char *uri = setting_get(client->settings, "oauth2-server-uri");
	struct location parts = location_split(span_of(uri));
	struct buffer *url = &request->http.url;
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
	return rest_add_headers(&request->http, client->settings, err);
}

static int compose(const struct token_client *client,
		   struct token_request *request, struct error *err)
{
	const struct properties *settings = client->settings;
	const char *credential = setting_get(settings, "credential");
	const char *scope = setting_get(settings, "scope");

	token_add_field(request, "grant_type", SPAN("client_credentials"));
	if (credential)
		add_credential(request, credential);
	else
		TRY(add_client(client, request, err));
	token_add_field(request, "scope",
			span_of(credential && !scope ? "catalog" : scope));
	token_add_field(request, "audience",
			span_of(setting_get(settings, "audience")));
	token_add_field(request, "resource",
			span_of(setting_get(settings, "resource")));
	return address(client, request, err);
}

int oauth_fetch_token(const struct token_client *client,
		      struct lease_terms *out, struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	int rc;

	TRY(compose(client, &request, err));
	rc = token_fetch(client->http, &request, out, err);
	if (rc == -EACCES)
		error_format(err,
			     "%s; check the client's id and secret, and scope",
			     err->message);
	return rc;
}
