/* Asking an OAuth2 server, or one that answers as they do, for a token. */
#pragma once

#include "model/io/http/client.h"
#include "model/io/http/lease.h"

#define TOKEN_SETTING "token"
/* The flag by which the user allows asking the machine's metadata service. */
#define INSTANCE_CREDENTIALS "instance-credentials"

/* Starts zeroed. The caller sets the URL, and any headers. */
struct token_request {
	struct http_request http;
	struct buffer body; /* if it stays empty, the request is a GET */
	/* Optional: in place of http_json_failure(). */
	int (*failure)(const struct http_request *request,
		       const struct http_reply *reply, struct error *err);
};

/* Both add a field to the form in the body, unless the value is empty. */
void token_add_field(struct token_request *request, const char *name,
		     struct span value);
void token_add_secret(struct token_request *request, const char *name,
		      struct span value);

/* Appends the token in a file that the user has named. */
MUST_CHECK int token_read_file(const char *path, struct buffer *out,
			       struct error *err);

/* Sends the request until the reply is a success, or patience runs out. */
MUST_CHECK int token_send(struct http_client *client,
			  struct token_request *request,
			  struct http_reply *reply, struct error *err);

/* Gives terms with one value, TOKEN_SETTING. */
MUST_CHECK int token_fetch(struct http_client *client,
			   struct token_request *request,
			   struct lease_terms *out, struct error *err);

/* The same, from what a server has replied or a program has printed. */
MUST_CHECK int token_parse(struct lease_terms *out, struct span text,
			   int64_t asked_ms, struct error *err);

void token_request_release(struct token_request *request);
