/* The JSON in which most services reply. */
#pragma once

#include "model/io/http/message.h"

/* Checks that the body is a JSON object, and lends it without its margins. */
MUST_CHECK int http_json_object(struct span *out, struct span body,
				struct error *err);

/* Appends what an error of a catalog, of OAuth2 or of a cloud says, if any. */
void http_json_put_problem(struct buffer *out, struct span body);

/* As http_failure(), quoting that. */
MUST_CHECK int http_json_failure(const struct http_request *request,
				 const struct http_reply *reply,
				 struct error *err);
