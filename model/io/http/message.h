/* HTTP requests and replies, as values. Both start zeroed. */
#pragma once

#include "model/base/buffer.h"

enum http_status {
	HTTP_OK = 200,
	HTTP_PARTIAL_CONTENT = 206,
	HTTP_NOT_MODIFIED = 304,
	HTTP_BAD_REQUEST = 400,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_METHOD_NOT_ALLOWED = 405,
	HTTP_NOT_ACCEPTABLE = 406,
	HTTP_REQUEST_TIMEOUT = 408,
	HTTP_RANGE_NOT_SATISFIABLE = 416,
	HTTP_AUTHENTICATION_TIMEOUT = 419,
	HTTP_TOO_MANY_REQUESTS = 429,
	HTTP_NOT_IMPLEMENTED = 501,
	HTTP_UNAVAILABLE = 503
};

struct http_reply {
	int status;
	struct buffer headers; /* as they came */
	struct buffer body;    /* unless a sink took it */
};

/* Takes the body of a successful reply as it arrives. */
struct http_sink {
	/* Once the headers are in. Positive: the body is not wanted. */
	int (*begin)(void *context, const struct http_reply *reply,
		     struct error *err);
	int (*write)(void *context, struct span bytes, struct error *err);
	void *context;
};

struct http_request {
	struct buffer url;
	struct buffer headers; /* lines, each with a NUL after it */
	struct buffer secrets; /* likewise: what no message may show */
	bool head;	       /* HEAD rather than GET */
	bool put;	       /* PUT, with no body */
	struct span body;      /* if not empty, POST; by default a form */
	bool compressed;       /* the body may travel compressed */
	bool direct; /* for this machine's own services: through no proxy */
	const struct http_sink *sink;
	size_t limit; /* on a successful body, without a sink */
};

static inline const char *http_method(const struct http_request *request)
{
	if (request->body.len)
		return "POST";
	if (request->put)
		return "PUT";
	return request->head ? "HEAD" : "GET";
}

/* Refuses what would break out of the header's line. Never quotes `value`. */
MUST_CHECK int http_add_header(struct http_request *request, const char *name,
			       struct span value, struct error *err);

/* Authorises a request with a token, which no message will show. */
MUST_CHECK int http_add_bearer(struct http_request *request, struct span token,
			       struct error *err);

bool http_has_header(const struct http_request *request, const char *name);
void http_add_secret(struct http_request *request, struct span secret);

/* Both have `data` NULL if there is no such header. */
struct span http_request_header(const struct http_request *request,
				const char *name);
struct span http_header(const struct http_reply *reply, const char *name);

/* A time as services write it: ISO 8601, with up to nine digits of fraction. */
bool http_parse_instant(struct span text, int64_t *time_ms);

static inline bool http_succeeded(const struct http_reply *reply)
{
	return reply->status / 100 == 2;
}

/*
 * Whether the service says that there is no such thing. A gateway in front of
 * it says 404 too, with a page of its own: one that is not `understood`.
 */
static inline bool http_says_absent(const struct http_reply *reply,
				    bool understood)
{
	return reply->status == HTTP_NOT_FOUND &&
	       (understood || !reply->body.len);
}

/*
 * Reports a reply that is no success, quoting the server's `words` without the
 * request's secrets. Gives -EAGAIN if trying again may help, -EACCES for a
 * refusal, and otherwise -EIO.
 */
MUST_CHECK int http_failure(const struct http_request *request,
			    const struct http_reply *reply, struct span words,
			    struct error *err);

void http_request_release(struct http_request *request);
void http_reply_release(struct http_reply *reply);
