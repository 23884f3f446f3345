#include "model/io/http/connection.h"

/* Its checks are macros, which would hide the functions' names. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "model/base/cancel.h"
#include "model/base/stats.h"
#include "model/io/library.h"

#define POLL_MS 20
#define RECEIVE_BYTES (128 * KIB)
#define HEADERS_MAX_BYTES (256 * KIB)
#define ERROR_BODY_MAX_BYTES (64 * KIB)

/* clang-format off */
#define CURL_FUNCTIONS(F) \
	F(curl_easy_cleanup) F(curl_easy_getinfo) \
	F(curl_easy_init) F(curl_easy_setopt) \
	F(curl_easy_strerror) F(curl_global_init) \
	F(curl_multi_add_handle) F(curl_multi_cleanup) \
	F(curl_multi_info_read) F(curl_multi_init) \
	F(curl_multi_perform) F(curl_multi_poll) \
	F(curl_multi_remove_handle) F(curl_multi_strerror) \
	F(curl_slist_append) F(curl_slist_free_all) \
	F(curl_version_info)
/* clang-format on */
LIBRARY_DEFINE(curl, "libcurl.so.4", "libcurl4", CURL_FUNCTIONS)

struct http_connection {
	const struct http_options *options;
	/* The easy interface alone would look up only once a second. */
	CURLM *multi;
	CURL *easy;
	char problem[CURL_ERROR_SIZE];

	/* Of the request in hand. */
	const struct http_request *request;
	struct http_reply *reply;
	struct error *err;
	int64_t heard_ms; /* when the server last sent anything */
	bool begun;	  /* the headers are in */
	int rc;		  /* why we ended the transfer; positive for no fault */
};

static bool started;

static void start(void)
{
	started = curl.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

int http_connection_prepare(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	TRY(library_load(&curl_library, err));
	pthread_once(&once, start);
	return started ? 0 : error_memory(err);
}

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
	struct http_connection *c = context;
	struct buffer *headers = &c->reply->headers;
	struct span line = { data, size * count };

	c->heard_ms = clock_steady_ms();
	if (span_starts(line,
			SPAN("HTTP/"))) /* perhaps after a proxy's reply */
		headers->len = 0;
	buffer_put(headers, line);
	c->rc = headers->len > HEADERS_MAX_BYTES ?
			error_limit(c->err, "the size of a reply's headers",
				    HEADERS_MAX_BYTES) :
			buffer_check(headers, c->err);
	return c->rc ? 0 : line.len;
}

static int begin_body(struct http_connection *c)
{
	const struct http_sink *sink = c->request->sink;
	long status = 0;

	if (c->begun)
		return 0;
	c->begun = true;
	curl.curl_easy_getinfo(c->easy, CURLINFO_RESPONSE_CODE, &status);
	c->reply->status = (int)status;
	return sink && http_succeeded(c->reply) ?
		       sink->begin(sink->context, c->reply, c->err) :
		       0;
}

static int store_body(struct http_connection *c, struct span bytes)
{
	const struct http_sink *sink = c->request->sink;
	struct buffer *body = &c->reply->body;

	if (!http_succeeded(c->reply)) {
		if (body->len > ERROR_BODY_MAX_BYTES)
			return 1;
	} else if (sink) {
		return sink->write(sink->context, bytes, c->err);
	} else if (bytes.len > c->request->limit - body->len) {
		return error_limit(c->err, "the size of a reply",
				   c->request->limit);
	}
	buffer_put(body, bytes);
	return buffer_check(body, c->err);
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
	struct http_connection *c = context;

	c->heard_ms = clock_steady_ms();
	c->rc = begin_body(c);
	if (!c->rc)
		c->rc = store_body(c, (struct span){ data, size * count });
	return c->rc ? 0 : size * count;
}

#define SET(c, option, value) \
	(curl.curl_easy_setopt((c)->easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_trust(struct http_connection *c)
{
	const struct http_options *options = c->options;
	struct stat status;

	if (options->ca_bundle && !stat(options->ca_bundle, &status) &&
	    S_ISDIR(status.st_mode))
		return SET(c, CAINFO, NULL) &&
		       SET(c, CAPATH, options->ca_bundle);
	if (options->ca_bundle)
		return SET(c, CAINFO, options->ca_bundle) &&
		       SET(c, CAPATH, NULL);
	/*
	 * Each handle would parse the system's whole bundle; its folder holds
	 * the same certificates, and is read one at a time.
	 */
	return !curl.curl_version_info(CURLVERSION_NOW)->capath ||
	       SET(c, CAINFO, NULL);
}

static bool set_options(struct http_connection *c)
{
	const struct http_options *options = c->options;

	return SET(c, ERRORBUFFER, c->problem) && SET(c, NOSIGNAL, 1L) &&
	       SET(c, HEADERFUNCTION, take_header) && SET(c, HEADERDATA, c) &&
	       SET(c, WRITEFUNCTION, take_body) && SET(c, WRITEDATA, c) &&
	       SET(c, USERAGENT, "icebergfs/" ICEBERGFS_VERSION) &&
	       SET(c, PATH_AS_IS, 1L) && SET(c, TCP_KEEPALIVE, 1L) &&
	       SET(c, BUFFERSIZE, (long)RECEIVE_BYTES) &&
	       SET(c, CONNECTTIMEOUT_MS, (long)options->timeouts.connect_ms) &&
#if LIBCURL_VERSION_NUM >= 0x075700
	       /* Giving up must not wait for a name server. */
	       SET(c, QUICK_EXIT, 1L) &&
#endif
	       SET(c, SSLCERT, options->client_cert) &&
	       SET(c, SSLKEY, options->client_key) &&
	       SET(c, PROXY, options->proxy) && set_trust(c);
}

struct http_connection *http_connection_new(const struct http_options *options)
{
	struct http_connection *c = calloc(1, sizeof(*c));

	if (!c)
		return NULL;
	c->options = options;
	c->multi = curl.curl_multi_init();
	c->easy = curl.curl_easy_init();
	if (c->multi && c->easy && set_options(c))
		return c;
	http_connection_free(c);
	return NULL;
}

void http_connection_free(struct http_connection *connection)
{
	if (!connection)
		return;
	curl.curl_easy_cleanup(connection->easy);
	curl.curl_multi_cleanup(connection->multi);
	free(connection);
}

static void headers_release(struct curl_slist **headers)
{
	curl.curl_slist_free_all(*headers);
}

static bool list_headers(struct span lines, struct curl_slist **out)
{
	while (lines.len) {
		struct curl_slist *longer = curl.curl_slist_append(
			*out, span_split(&lines, '\0').data);

		if (!longer)
			return false;
		*out = longer;
	}
	return true;
}

static bool set_request(struct http_connection *c, const char *url,
			struct curl_slist *headers)
{
	const struct http_request *request = c->request;

	if (!SET(c, URL, url) || !SET(c, HTTPHEADER, headers) ||
	    !SET(c, ACCEPT_ENCODING, request->compressed ? "gzip" : NULL) ||
	    !SET(c, NOPROXY, request->direct ? "*" : NULL) ||
	    !SET(c, CUSTOMREQUEST, request->put ? "PUT" : NULL) ||
	    !SET(c, HTTPGET, 1L))
		return false;
	if (request->body.len)
		return SET(c, POSTFIELDSIZE, (long)request->body.len) &&
		       SET(c, POSTFIELDS, request->body.data);
	return !request->head || SET(c, NOBODY, 1L);
}

static int code_of(CURLcode result)
{
	switch (result) {
	case CURLE_OUT_OF_MEMORY:
		return -ENOMEM;
	case CURLE_OPERATION_TIMEDOUT:
		return -ETIMEDOUT;
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return -EAGAIN;
	default:
		return -EIO;
	}
}

/* libcurl quotes the whole of a proxy that it cannot use, password and all. */
static void hide_proxy(char *problem)
{
	char *quote = strchr(problem, '\'');

	if (quote && memmem(problem, (size_t)(quote - problem), " proxy ",
			    strlen(" proxy ")))
		snprintf(quote, CURL_ERROR_SIZE - (size_t)(quote - problem),
			 "(hidden)");
}

static const char *advice_on(CURLcode result)
{
	switch (result) {
	case CURLE_PEER_FAILED_VERIFICATION:
		return "; http.ca-bundle=FILE names the authorities to trust";
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
		return "; check the address, the network and any proxy";
	default:
		return "";
	}
}

static int conclude(struct http_connection *c)
{
	int queued;
	const CURLMsg *message = curl.curl_multi_info_read(c->multi, &queued);
	CURLcode result = message ? message->data.result : CURLE_GOT_NOTHING;

	if (c->rc)
		return c->rc;
	if (result == CURLE_OK)
		return begin_body(c);
	hide_proxy(c->problem);
	return error_set(c->err, code_of(result), "%s%s",
			 *c->problem ? c->problem :
				       curl.curl_easy_strerror(result),
			 advice_on(result));
}

static int transfer(struct http_connection *c)
{
	int64_t patience_ms = c->options->timeouts.stall_ms;
	CURLMcode code;
	int running;

	while ((code = curl.curl_multi_perform(c->multi, &running)) ==
	       CURLM_OK) {
		if (!running)
			return conclude(c);
		TRY(cancel_check(c->err));
		if (clock_steady_ms() - c->heard_ms > patience_ms)
			return error_set(c->err, -ETIMEDOUT,
					 "timed out: the server sent nothing "
					 "for %g seconds",
					 (double)patience_ms / 1000);
		code = curl.curl_multi_poll(c->multi, NULL, 0, POLL_MS, NULL);
		if (code != CURLM_OK)
			break;
	}
	return error_set(c->err, -EIO, "%s", curl.curl_multi_strerror(code));
}

int http_connection_send(struct http_connection *connection,
			 struct http_request *request, struct http_reply *reply,
			 struct error *err)
{
	SCOPED(headers_release) struct curl_slist *headers = NULL;
	struct http_connection *c = connection;
	const char *url = buffer_text(&request->url);
	int rc;

	c->request = request;
	c->reply = reply;
	c->err = err;
	c->heard_ms = clock_steady_ms();
	c->begun = false;
	c->rc = 0;
	c->problem[0] = '\0';
	if (request->url.failed ||
	    !list_headers(buffer_span(&request->headers), &headers) ||
	    !set_request(c, url, headers) ||
	    curl.curl_multi_add_handle(c->multi, c->easy) != CURLM_OK)
		return error_memory(err);
	stats_add(COUNT_HTTP_REQUESTS, 1);
	rc = transfer(c);
	curl.curl_multi_remove_handle(c->multi, c->easy);
	return MIN(rc, 0);
}
