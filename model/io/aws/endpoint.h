/* Where a service of AWS is. `service` is in lower case, as in "sts". */
#pragma once

#include "model/base/buffer.h"
#include "model/io/aws/profile.h"

/* What the AWS_ENDPOINT_URL* variables or the profile name, or else NULL. */
const char *aws_endpoint_find(const struct profile *profile,
			      const char *service);

/* Appends the URL for calls: AWS's own in a sound region, without `endpoint`.
 */
MUST_CHECK int aws_endpoint_put(struct buffer *out, const char *endpoint,
				const char *service, const char *region,
				struct error *err);
