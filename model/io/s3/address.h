/* Where a bucket is on the network. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/properties.h"

#define S3_DEFAULT_REGION "us-east-1"
#define S3_FORCE_VIRTUAL "s3.force-virtual-addressing"

enum s3_style {
	S3_STYLE_USUAL, /* virtual hosts at AWS, paths elsewhere */
	S3_STYLE_PATH,
	S3_STYLE_VIRTUAL
};

/* The strings are borrowed. */
struct s3_address {
	const char *endpoint; /* NULL for AWS */
	const char *region;
	enum s3_style style;
};

/* Replaces whatever `settings` has a word on, and checks the result. */
MUST_CHECK int s3_address_update(struct s3_address *address,
				 const struct properties *settings,
				 struct error *err);

/* Whether both lead to the same server, AWS's regions counting as one. */
MUST_CHECK int s3_address_same(const struct s3_address *a,
			       const struct s3_address *b, bool *out,
			       struct error *err);

/* Appends an object's URL, or the bucket's own if `key.data` is NULL. */
MUST_CHECK int s3_address_put_url(struct buffer *out,
				  const struct s3_address *address,
				  struct span bucket, struct span key,
				  struct error *err);
