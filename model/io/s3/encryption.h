/* SSE-C: objects that S3 has encrypted with a key that each read must bring. */
#pragma once

#include "model/base/properties.h"
#include "model/io/http/message.h"

#define S3_SSE_TYPE "s3.sse.type"
#define S3_SSE_KEY "s3.sse.key"

/*
 * Adds the key that a catalog has `granted`, or else the user's `own`, which
 * may be NULL. Other kinds of encryption need nothing of a reader.
 */
MUST_CHECK int s3_add_encryption(struct http_request *request,
				 const struct properties *granted,
				 const struct properties *own,
				 struct error *err);
