/* AWS Signature Version 4. */
#pragma once

#include "model/base/properties.h"
#include "model/io/http/message.h"

struct sigv4_scope {
	const char *region;
	const char *service;
	int64_t time_ms;
};

/*
 * Adds the headers that sign `request`, whose URL is complete and has a path.
 * Its query must be canonical: encoded as escape_url() does, and sorted. The
 * signature covers the body, and the x-amz-* headers that the request has by
 * now. `keys` holds an id and a secret, under the names of keys.h.
 */
MUST_CHECK int sigv4_sign(struct http_request *request,
			  const struct properties *keys,
			  const struct sigv4_scope *scope, struct error *err);
