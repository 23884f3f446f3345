/* What a file's writer, known by `created_by`, can be relied on for. */
#pragma once

#include "model/format/parquet/footer.h"

/* Which members of a leaf's statistics mean what the format says. */
struct trust {
	bool bounds;	 /* min_value and max_value, and the page index's */
	bool old_bounds; /* the deprecated min and max */
	bool null_counts;
	bool page_headers; /* these hold for statistics in page headers too */
};

struct trust trust_statistics(const struct footer *footer, size_t leaf);

/* Whether a page in DELTA_BYTE_ARRAY never builds on the page before it. */
bool trust_pages_apart(const struct footer *footer);
