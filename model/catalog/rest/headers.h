/* The headers that a catalog's settings ask for, as header.NAME=VALUE. */
#pragma once

#include "model/base/properties.h"
#include "model/io/http/message.h"

/* Adds each that the request does not have yet. Their values count as secrets.
 */
MUST_CHECK int rest_add_headers(struct http_request *request,
				const struct properties *settings,
				struct error *err);
