/* Testing rows against a filter. Every answer's correctness rests on this. */
#pragma once

#include "model/filter/row_filter.h"
#include "model/scan/row_digest.h"

/*
 * Replaces `marks` by a 1 or a 0 for every slot of the batch, whose columns are
 * the filter's.
 */
MUST_CHECK int filter_rows(struct row_filter *filter,
			   const struct expression *expression,
			   const struct row_set *rows, struct buffer *marks,
			   struct error *err);
