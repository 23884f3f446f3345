#include "model/catalog/rest/session.h"

#include <strings.h>

#include "model/base/escape.h"
#include "model/base/limits.h"
#include "model/base/refcount.h"
#include "model/catalog/identifier.h"
#include "model/catalog/rest/headers.h"
#include "model/catalog/rest/reply.h"
#include "model/io/http/json.h"
#include "model/io/http/setting.h"
#include "model/io/remote/vendor.h"

/* Where else a setting may be given. */
static const struct {
	const char *name, *property;
} fallbacks[] = {
	{ "http.ca-bundle", "ssl.cabundle" },
	{ "http.client-cert", "ssl.client.cert" },
	{ "http.client-key", "ssl.client.key" },
	{ "http.retries", "rest.client.max-retries" },
};

struct call {
	struct rest_session *session;
	const struct rest_request *request;
	struct rest_ticket ticket;
	bool renewed;
};

const char *rest_setting(const struct rest_session *session, const char *name)
{
	return setting_get(properties_get(&session->served, name) ?
				   &session->served :
				   &session->given,
			   name);
}

static int add_usual_headers(const struct rest_request *request,
			     struct http_request *http, struct error *err)
{
	if (!http_has_header(http, "Accept"))
		TRY(http_add_header(http, "Accept", SPAN("application/json"),
				    err));
	if (request->wants_keys &&
	    !http_has_header(http, "X-Iceberg-Access-Delegation"))
		TRY(http_add_header(http, "X-Iceberg-Access-Delegation",
				    SPAN("vended-credentials,remote-signing"),
				    err));
	if (request->etag)
		TRY(http_add_header(http, "If-None-Match",
				    span_of(request->etag), err));
	return 0;
}

static int compose(struct call *call, struct http_request *http,
		   struct error *err)
{
	const struct rest_request *request = call->request;
	struct rest_session *session = call->session;

	buffer_put(&http->url, buffer_span(&session->root));
	buffer_puts(&http->url, request->route);
	TRY(buffer_check(&http->url, err));
	http->head = request->head;
	http->compressed = true;
	http->limit = request->gives_table ? LIMIT_METADATA_BYTES :
					     LIMIT_CATALOG_REPLY_BYTES;
	TRY(rest_add_headers(http, &session->served, err));
	if (!session->abroad)
		TRY(rest_auth_apply(&session->auth, &call->ticket, http, err));
	return add_usual_headers(request, http, err);
}

static int refused(struct call *call, int status, struct error *err)
{
	struct rest_session *session = call->session;

	if (session->abroad)
		return error_set(err, -EACCES,
				 "%s (the catalog moved to %.*s, and "
				 "credentials go only where they were given "
				 "for: name that server as the catalog)",
				 err->message,
				 SPAN_ARG(buffer_span(&session->root)));
	if (call->renewed ||
	    !rest_auth_refused(&session->auth, &call->ticket, status))
		return error_set(
			err, -EACCES, "%s; %s", err->message,
			status == HTTP_FORBIDDEN ?
				"check who you are logged in as, or ask the "
				"catalog's owner for the grant" :
				rest_auth_advice(&session->auth));
	call->renewed = true;
	return -ERESTART;
}

static bool is_json(const struct http_reply *reply)
{
	struct error ignored;
	struct span object;

	return http_json_object(&object, buffer_span(&reply->body), &ignored) ==
	       0;
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	SCOPED(http_request_release) struct http_request http = { 0 };
	struct call *call = context;
	int rc;

	reply->status = 0;
	TRY(compose(call, &http, err));
	TRY(http_send(call->session->http, &http, reply, err));
	if (http_succeeded(reply) ||
	    (call->request->etag && reply->status == HTTP_NOT_MODIFIED))
		return 0;
	rc = http_json_failure(&http, reply, err);
	if (rc == -EACCES)
		return refused(call, reply->status, err);
	return rc == -EIO && http_says_absent(reply, is_json(reply)) ? -ENOENT :
								       rc;
}

int rest_send(struct rest_session *session, const struct rest_request *request,
	      struct http_reply *reply, struct error *err)
{
	struct call call = { session, request };

	return http_persist(session->http, try_once, &call, reply, err);
}

/* Servers resolve these two in a path, however they are encoded. */
static bool is_dots(const char *name)
{
	return !strcmp(name, ".") || !strcmp(name, "..");
}

static int route_namespace(struct buffer *out,
			   const struct rest_session *session,
			   struct identifier namespace, struct error *err)
{
	TRY(identifier_check(namespace, session->plain_separator.data, err));
	if (!namespace.count || is_dots(namespace.levels[0]))
		return identifier_absent(namespace, err);
	buffer_puts(out, "namespaces/");
	for (size_t i = 0; i < namespace.count; i++) {
		buffer_puts(out, i ? session->separator : "");
		escape_url(out, span_of(namespace.levels[i]), "");
	}
	return buffer_check(out, err);
}

const char *rest_collection(enum catalog_kind kind)
{
	static const char *const words[CATALOG_KINDS] = {
		[CATALOG_TABLE] = "tables",
		[CATALOG_NAMESPACE] = "namespaces",
		[CATALOG_VIEW] = "views",
	};

	return words[kind];
}

int rest_route(struct buffer *out, const struct rest_session *session,
	       struct identifier name, enum catalog_kind kind,
	       struct error *err)
{
	if (kind == CATALOG_NAMESPACE)
		return route_namespace(out, session, name, err);
	if (name.count < 2 || !*identifier_last(name) ||
	    is_dots(identifier_last(name)))
		return identifier_absent(name, err);
	TRY(route_namespace(out, session, identifier_parent(name), err));
	buffer_printf(out, "/%s/", rest_collection(kind));
	escape_url(out, span_of(identifier_last(name)), "");
	return buffer_check(out, err);
}

/* The prefix goes in as it is given, but for what cannot be in a path. */
static int set_root(struct rest_session *session, const struct url *url,
		    const char *prefix, struct error *err)
{
	struct buffer *root = &session->root;

	root->len = 0;
	url_put_origin(root, url);
	buffer_put(root, url->path);
	buffer_puts(root, "/v1/");
	escape_url(root, span_of(prefix), "%/!$&'()*+,;=:@");
	if (!span_ends(buffer_span(root), SPAN("/")))
		buffer_putc(root, '/');
	return buffer_check(root, err);
}

static int merge_config(struct rest_session *session,
			const struct rest_config *config, struct error *err)
{
	SCOPED(properties_release) struct properties defaults = { 0 };

	TRY(properties_merge_json(&defaults, config->defaults, err));
	for (size_t i = 0; i < defaults.values.count; i++) {
		const char *name = properties_name(&defaults, i);

		if (!setting_get(&session->given, vendor_leading_key(name)))
			TRY(setting_fill(&session->served, name,
					 defaults.values.items[i], err));
	}
	return vendor_merge_settings(&session->served, config->overrides, err);
}

static int set_separator(struct rest_session *session, struct error *err)
{
	const char *given = rest_setting(session, "namespace-separator");
	struct buffer *plain = &session->plain_separator;

	session->separator = given ? given : "%1F";
	unescape_percent(plain, span_of(session->separator));
	TRY(buffer_check(plain, err));
	if (!*buffer_text(plain) ||
	    !url_is_made_of(span_of(session->separator), "%-._~!$*+,;=:@"))
		return error_damaged(err, "namespace-separator is not "
					  "percent-encoded text");
	return 0;
}

static bool is_glue(const struct rest_session *session)
{
	struct span host = session->auth.home.host;

	return span_is(span_of(setting_get(&session->given,
					   "rest.signing-name")),
		       "glue") ||
	       (span_starts(host, SPAN("glue")) &&
		memmem(host.data, host.len, ".amazonaws.com",
		       strlen(".amazonaws.com")));
}

/* What this server can do, and how it differs from others. */
static void take_traits(struct rest_session *session,
			const struct rest_config *config)
{
	const char *views = rest_setting(session, "view-endpoints-supported");

	session->answers_head = config->answers_head;
	session->has_views =
		config->has_views || (views && !strcasecmp(views, "true"));
	session->is_glue = is_glue(session);
	session->is_nessie = rest_setting(session, "nessie.is-nessie-catalog");
}

static int apply_config(struct rest_session *session, struct span body,
			struct error *err)
{
	struct rest_config config;
	struct url url;
	int rc;

	TRY(rest_parse_config(&config, body, err));
	TRY(merge_config(session, &config, err));
	take_traits(session, &config);
	TRY(set_separator(session, err));
	url = session->auth.home;
	if (setting_get(&session->served, "uri")) {
		rc = url_parse(&url, rest_setting(session, "uri"), err);
		TRY(error_wrap(err, rc, "uri"));
	}
	session->abroad = !url_same_origin(&url, &session->auth.home);
	return set_root(session, &url, rest_setting(session, "prefix"), err);
}

static int configure(struct rest_session *session, struct error *err)
{
	const char *warehouse = setting_get(&session->given, "warehouse");
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer route = { 0 };
	struct rest_request request = { 0 };
	int rc;

	buffer_puts(&route, warehouse ? "config?warehouse=" : "config");
	escape_url(&route, span_of(warehouse), "");
	request.route = buffer_text(&route);
	TRY(buffer_check(&route, err));
	rc = rest_send(session, &request, &reply, err);
	if (rc == 0)
		rc = apply_config(session, buffer_span(&reply.body), err);
	if (rc < 0 && !reply.status)
		return rc;
	return warehouse ? error_wrap(err, rc, "/v1/config for warehouse '%s'",
				      warehouse) :
			   error_wrap(err, rc, "/v1/config");
}

/* On a copy, since the catalog's certificates are not those of STS. */
static int start_http(struct rest_session *session, struct error *err)
{
	SCOPED(properties_release) struct properties own = { 0 };

	TRY(properties_merge(&own, &session->given, err));
	for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
		TRY(setting_fill(&own, fallbacks[i].name,
				 setting_get(&own, fallbacks[i].property),
				 err));
	return http_client_new(&session->http, &own, err);
}

int rest_session_new(struct rest_session **out, const struct properties *given,
		     struct error *err)
{
	SCOPED(rest_session_release)
	struct rest_session *session = calloc(1, sizeof(*session));
	struct url home;

	if (!session)
		return error_memory(err);
	session->refs = 1;
	TRY(properties_merge(&session->given, given, err));
	TRY(url_parse(&home, setting_get(&session->given, "uri"), err));
	TRY(start_http(session, err));
	TRY(rest_auth_init(&session->auth, given, &home, session->http, err));
	TRY(set_root(session, &home, NULL, err));
	TRY(configure(session, err));
	*out = rest_session_ref(session);
	return 0;
}

struct rest_session *rest_session_ref(struct rest_session *session)
{
	refcount_take(&session->refs);
	return session;
}

void rest_session_unref(struct rest_session *session)
{
	if (!session || !refcount_drop(&session->refs))
		return;
	rest_auth_release(&session->auth);
	http_client_free(session->http);
	buffer_release(&session->plain_separator);
	buffer_release(&session->root);
	properties_release(&session->served);
	properties_release(&session->given);
	free(session);
}
