/* The first rows of a scan, as a scan of their own. */
#pragma once

#include "model/scan/scan.h"

/*
 * Replaces the hold in *scan by one on a plan of at most its first `limit`
 * rows, whose `row_count` is known. NO_LIMIT leaves it as it is.
 */
MUST_CHECK int scan_limit(const struct scan **scan, uint64_t limit,
			  struct error *err);
