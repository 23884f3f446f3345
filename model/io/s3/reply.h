/* What S3 says in its replies: listings, errors and ranges. */
#pragma once

#include "model/base/arena.h"
#include "model/base/vector.h"
#include "model/io/http/message.h"
#include "model/io/storage.h"

/* An XML reply. Starts zeroed; whatever it does not hold stays empty. */
struct s3_document {
	bool is_listing;
	/* Objects and common prefixes, named by their whole keys. */
	VECTOR(struct storage_entry) entries;
	bool truncated;
	struct span next_token;

	/* Of an error. */
	struct span code;
	struct span message;
	struct span region;

	struct arena arena;
};

MUST_CHECK int s3_document_parse(struct s3_document *out, struct span xml,
				 struct error *err);
void s3_document_release(struct s3_document *document);

/* The part of an object that a reply carries. */
struct s3_extent {
	uint64_t offset;
	uint64_t len;
	struct file_status object;
};

/* From the headers of a successful reply, with a range or without. */
MUST_CHECK int s3_extent_parse(struct s3_extent *out,
			       const struct http_reply *reply,
			       struct error *err);
