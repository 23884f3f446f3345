/* Getting a role's keys from AWS's Security Token Service. */
#pragma once

#include "model/io/aws/keys.h"
#include "model/io/http/message.h"

struct sts {
	const struct properties *settings; /* of HTTP */
	const char *endpoint;		   /* NULL for AWS's own */
	const char *region;
};

/* All but the ARN may be NULL. */
struct aws_role {
	const char *arn;
	const char *session_name;
	const char *external_id;
	const char *duration_s;
};

/* Each of these gives 1 with the keys. */
MUST_CHECK int sts_assume(const struct sts *sts, const struct aws_role *role,
			  const struct properties *own_keys,
			  struct lease_terms *out, struct error *err);

/* Reads the file each time, since Kubernetes replaces its token. */
MUST_CHECK int sts_assume_with_token(const struct sts *sts,
				     const struct aws_role *role,
				     const char *token_file,
				     struct lease_terms *out,
				     struct error *err);

MUST_CHECK int sts_parse_keys(struct lease_terms *out, struct span xml,
			      struct error *err);

/* As http_failure(), for a reply of STS, with what to do about it. */
MUST_CHECK int sts_failure(const struct http_request *request,
			   const struct http_reply *reply, struct error *err);
