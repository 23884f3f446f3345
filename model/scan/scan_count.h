/* Counting a scan's rows, which reads only the columns that decide them. */
#pragma once

#include "model/scan/scan.h"

MUST_CHECK int scan_count(const struct scan *scan, uint64_t *out,
			  struct error *err);

/* Gives `visit` the places of each task's rows, in order, until it gives 0. */
MUST_CHECK int scan_visit_positions(const struct scan *scan,
				    int (*visit)(void *context, size_t task,
						 const uint32_t *positions,
						 size_t count,
						 struct error *err),
				    void *context, struct error *err);
