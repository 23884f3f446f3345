/* One libcurl handle and the sockets that it keeps open. For client.c. */
#pragma once

#include "model/io/http/message.h"
#include "model/io/http/setting.h"

struct http_options {
	struct timeouts timeouts;
	/* Each may be NULL. */
	char *ca_bundle; /* a file, or a folder as "openssl rehash" leaves it */
	char *client_cert;
	char *client_key;
	char *proxy;
};

struct http_connection;

/* Loads libcurl. It must have succeeded before a connection is made. */
MUST_CHECK int http_connection_prepare(struct error *err);

/* NULL without memory. Borrows `options` for as long as it lives. */
struct http_connection *http_connection_new(const struct http_options *options);
void http_connection_free(struct http_connection *connection);

/* See http_send(). One thread at a time. */
MUST_CHECK int http_connection_send(struct http_connection *connection,
				    struct http_request *request,
				    struct http_reply *reply,
				    struct error *err);
