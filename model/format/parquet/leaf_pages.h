/* For leaf.c: bringing a leaf to the page that has its next entries. */
#pragma once

#include "model/format/parquet/leaf.h"

/* Gives 1 if there are more entries, turning pages to reach them. */
MUST_CHECK int leaf_find_entries(struct leaf *leaf,
				 struct leaf_context *context,
				 struct error *err);

/* Moves on to the page that has `row`, or as near as can be told unread. */
MUST_CHECK int leaf_pass_pages(struct leaf *leaf, struct leaf_context *context,
			       uint64_t row, struct error *err);

/* Loads the rest of a dictionary whose page is deferred. */
MUST_CHECK int leaf_complete_dictionary(struct leaf *leaf,
					struct leaf_context *context,
					struct error *err);

/* Appends `count` values, at least one, that are not codes. */
MUST_CHECK int leaf_decode(struct decoder *decoder, struct type to,
			   struct leaf_context *context, size_t count,
			   struct column *out, struct error *err);
