/* A configured conversation with a catalog. Safe from several threads. */
#pragma once

#include "model/catalog/catalog.h"
#include "model/catalog/rest/auth.h"

/* Fixed once it is made, but for the credentials. */
struct rest_session {
	atomic_uint refs;
	struct properties given;  /* by the user */
	struct properties served; /* overrides, and defaults that still apply */
	struct http_client *http;
	struct rest_auth auth;

	struct buffer root; /* the URL that routes follow, with its last '/' */
	/* The catalog sent us to another server, which gets no credentials. */
	bool abroad;
	const char *separator; /* between levels, percent-encoded */
	struct buffer plain_separator;
	bool answers_head, has_views;
	bool is_glue, is_nessie; /* table.c says what is odd about them */
};

struct rest_request {
	const char *route; /* with a query as sigv4_sign() wants it, if any */
	bool head;
	bool gives_table; /* so the reply may be as large as a metadata file */
	bool wants_keys;  /* asks for storage credentials */
	const char *etag; /* optional: then 304 is a success */
};

/* Fetches the catalog's configuration. */
MUST_CHECK int rest_session_new(struct rest_session **out,
				const struct properties *given,
				struct error *err);
struct rest_session *rest_session_ref(struct rest_session *session);
void rest_session_unref(struct rest_session *session);
DEFINE_RELEASE(rest_session_release, struct rest_session, rest_session_unref)

/* After merging: the catalog's override, the user's value, or the default. */
const char *rest_setting(const struct rest_session *session, const char *name);

/* The catalog's own 404 is -ENOENT. `reply->status` is 0 without a reply. */
MUST_CHECK int rest_send(struct rest_session *session,
			 const struct rest_request *request,
			 struct http_reply *reply, struct error *err);

/* The statuses with which a catalog says that it never answers a question. */
static inline bool rest_is_unsupported(int status)
{
	return status == HTTP_METHOD_NOT_ALLOWED ||
	       status == HTTP_NOT_ACCEPTABLE || status == HTTP_NOT_IMPLEMENTED;
}

/* "tables", "namespaces" or "views", as in a route. */
const char *rest_collection(enum catalog_kind kind);

/* Appends a route. Gives -ENOENT for a name that none can spell. */
MUST_CHECK int rest_route(struct buffer *out,
			  const struct rest_session *session,
			  struct identifier name, enum catalog_kind kind,
			  struct error *err);
