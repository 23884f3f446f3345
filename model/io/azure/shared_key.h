/* Signing a request to Azure Storage with an account's key. */
#pragma once

#include "model/io/http/message.h"

#define AZURE_VERSION "2021-12-02"

/*
 * Adds the date and the signature to a GET whose only other x-ms-* header is
 * AZURE_VERSION. Its query must be sorted, and in lower case but for the
 * values. `key` is in base64.
 */
MUST_CHECK int azure_sign(struct http_request *request, struct span account,
			  struct span key, int64_t time_ms, struct error *err);
