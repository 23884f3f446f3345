/* Reads what it must of delete and data files to find followed files' turns. */
#pragma once

#include "model/scan/followed_file.h"
#include "model/scan/notebook.h"

struct erasure_search {
	const struct table_context *context;
	const struct schema *schema; /* gives equality columns their types */
	const struct filter *filter; /* optional: other rows may be misjudged */
	const struct delete_index *index;
	struct followed_file *files;
	size_t file_count;
	size_t memory_bytes; /* beyond which keys go to a temporary file */
	struct notebook *notebook; /* optional */
	bool is_passing; /* what it loads is not worth a place in the cache */
};

/* Gives each file its erasures, as far as they matter, and its turns. */
MUST_CHECK int erasures_find(const struct erasure_search *search,
			     struct error *err);

/* The part of that for equality deletes, given the turns without them. */
MUST_CHECK int erasures_find_by_key(const struct erasure_search *search,
				    struct error *err);
