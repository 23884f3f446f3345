/* The keys of the container or the EC2 instance that we run in. */
#pragma once

#include "model/base/buffer.h"
#include "model/io/aws/keys.h"
#include "model/io/aws/profile.h"

/*
 * Gives 1, or 0 if no AWS_CONTAINER_CREDENTIALS_* variable names a server.
 * `settings` are those of HTTP.
 */
MUST_CHECK int aws_container_keys(const struct properties *settings,
				  struct lease_terms *out, struct error *err);

/* Appends the URL that those variables name, if it is fit for the token. */
MUST_CHECK int aws_container_put_url(struct buffer *out, const char *relative,
				     const char *full, struct error *err);

/* Asks the metadata service, so call it only if the user has said so. */
MUST_CHECK int aws_instance_keys(const struct properties *settings,
				 const struct profile *profile,
				 struct lease_terms *out, struct error *err);
