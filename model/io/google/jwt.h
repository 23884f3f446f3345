/* The signed claim with which a service account asks for a token. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/properties.h"

/* `account` holds the members of the account's key file. */
MUST_CHECK int google_put_jwt(struct buffer *out,
			      const struct properties *account,
			      const char *scopes, int64_t time_ms,
			      struct error *err);
