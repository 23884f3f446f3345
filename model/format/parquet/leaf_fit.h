/* Keeping a batch to one page, so that rows that turn large make it short. */
#pragma once

#include "model/format/parquet/leaf.h"

/* Lowers *rows, but not to 0, to what the page at hand is seen to hold. */
MUST_CHECK int leaf_fit(struct leaf *leaf, struct leaf_context *context,
			size_t *rows, struct error *err);
