/* Listing a prefix, a page at a time. */
#pragma once

#include "model/io/remote/request.h"

/* See `struct storage_ops`. A bucket that is not there is -EIO. */
MUST_CHECK int remote_list(const struct remote_storage *storage,
			   const struct storage_query *query,
			   struct error *err);
