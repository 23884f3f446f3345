/* A set of AWS keys, as the terms of a lease. */
#pragma once

#include "model/io/http/lease.h"

#define S3_ACCESS_KEY_ID "s3.access-key-id"
#define S3_SECRET_ACCESS_KEY "s3.secret-access-key"
#define S3_SESSION_TOKEN "s3.session-token"

/* As one place has them. Each may be NULL. */
struct aws_keys {
	const char *id, *secret, *token;
};

/* Gives 1, or 0 if there are none. Half a pair is an error about `place`. */
MUST_CHECK int aws_keys_take(struct lease_terms *out, struct aws_keys keys,
			     const char *place, struct error *err);

/* From the members that STS, programs and metadata services all give. */
MUST_CHECK int aws_keys_take_reply(struct lease_terms *out,
				   const struct properties *reply,
				   struct error *err);

/* The same, from JSON. Both give 1, and never quote what they were given. */
MUST_CHECK int aws_keys_parse(struct lease_terms *out, struct span json,
			      struct error *err);
