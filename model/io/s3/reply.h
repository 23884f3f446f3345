/* What S3 says in its replies: listings and errors. */
#pragma once

#include "model/io/remote/page.h"

/* An XML reply. Starts zeroed; whatever it does not hold stays empty. */
struct s3_document {
	bool is_listing;
	bool is_encoded;	/* its keys came percent-encoded */
	struct store_page page; /* whose arena holds all the text */

	/* Of an error. */
	struct span code;
	struct span message;
	struct span region;
};

MUST_CHECK int s3_document_parse(struct s3_document *out, struct span xml,
				 struct error *err);
void s3_document_release(struct s3_document *document);
