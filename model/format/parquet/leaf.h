/* Reading one column chunk by whole rows: its levels, and its values. */
#pragma once

#include "model/format/parquet/decoder.h"
#include "model/format/parquet/levels.h"

/* What the leaves of a row group share. Starts zeroed but for the file. */
struct leaf_context {
	struct page_source source;
	struct decoder_scratch scratch;
	struct buffer codes;
	struct column unconverted;
};

struct leaf {
	const struct origin *origin;
	const struct field *wanted; /* NULL if only the levels are */
	struct levels levels;	    /* of the latest rows */

	struct page_stream pages;
	uint64_t entry_count; /* in the chunk */
	uint64_t chunk_left;  /* entries in pages to come */
	size_t page_left;     /* entries of this page that are not yet taken */
	struct runs repetitions, definitions;
	struct decoder decoder;

	/* A row ends where the next begins, so these are decoded ahead. */
	struct buffer upcoming;
	size_t upcoming_used;

	bool has_dictionary_page;
	size_t dictionary_len;
	/* NULL if empty. While its page is deferred, only the first entries. */
	struct dictionary *dictionary;
};

/* Allocates nothing. A leaf may be moved until it is first read. */
MUST_CHECK int leaf_init(struct leaf *leaf, const struct origin *origin,
			 const struct field *wanted, const struct chunk *chunk,
			 struct error *err);

/* Sets `levels`, and fills the empty `out` if values are wanted. */
MUST_CHECK int leaf_read(struct leaf *leaf, struct leaf_context *context,
			 size_t rows, struct column *out, struct error *err);

/* After the last row: checks that the chunk has no more. */
MUST_CHECK int leaf_finish(struct leaf *leaf, struct leaf_context *context,
			   struct error *err);

void leaf_release(struct leaf *leaf);
void leaf_context_release(struct leaf_context *context);
