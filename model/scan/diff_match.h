/* The multiset difference of a diff's two sides. */
#pragma once

#include "model/scan/notebook.h"

/*
 * Reads the tasks of each commit that both deletes and inserts, and narrows
 * each to the rows that the commit's other side does not have. The Nth copy of
 * a row on one side cancels the Nth on the other, so the result depends on
 * neither threads nor memory.
 * `notebook` is optional.
 */
MUST_CHECK int diff_match(struct scan *scan, struct notebook *notebook,
			  struct error *err);
