/* Testing rows against a filter. Every answer's correctness rests on this. */
#pragma once

#include "model/filter/expression.h"
#include "model/scan/row_digest.h"

/*
 * Leaves 1 or 0 at the start of `marks` for every slot of the batch, whose
 * columns are the filter's.
 */
MUST_CHECK int filter_rows(const struct expression *expression,
			   const struct row_set *rows, struct buffer *marks,
			   struct error *err);
