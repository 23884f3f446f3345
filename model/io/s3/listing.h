/* Listing a prefix, a page at a time. */
#pragma once

#include "model/io/s3/request.h"

/* See `struct storage_ops`. A bucket that is not there is -EIO. */
MUST_CHECK int s3_list(const struct s3_storage *s3,
		       const struct storage_query *query, struct error *err);
