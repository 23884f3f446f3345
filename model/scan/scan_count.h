/* Counting a scan's rows, which reads only the columns that decide them. */
#pragma once

#include "model/scan/scan.h"

MUST_CHECK int scan_count(const struct scan *scan, uint64_t *out,
			  struct error *err);

/*
 * Replaces the hold in *scan by one on a plan of at most its first `limit`
 * rows, whose `row_count` is known. NO_LIMIT leaves it as it is.
 */
MUST_CHECK int scan_limit(const struct scan **scan, uint64_t limit,
			  struct error *err);
