/* Reading one column chunk by whole rows: its levels, and its values. */
#pragma once

#include "model/format/parquet/decoder.h"
#include "model/format/parquet/levels.h"
#include "model/format/parquet/page_index.h"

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

	struct chunk chunk;
	struct page_stream pages;
	uint64_t chunk_left; /* entries in pages to come */
	size_t page_left;    /* entries of this page that are not yet taken */
	struct runs repetitions, definitions;
	struct decoder decoder;

	/* A row ends where the next begins, so these are decoded ahead. */
	struct buffer upcoming;
	size_t upcoming_used;
	bool is_in_row; /* so the next entry need not begin one */

	/* For skipping. Pages are found by `places`, if there are any. */
	uint64_t row;		 /* in the file: the next to begin */
	uint64_t entries_wanted; /* about how many will be read */
	struct page_places places;
	size_t next_place;
	bool pages_build_on_another;	     /* so none can be left out */
	struct file_range unread_dictionary; /* starts with its page, if any */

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

/* Moves on to a row of the chunk, unpacking as few pages as it can. */
MUST_CHECK int leaf_skip(struct leaf *leaf, struct leaf_context *context,
			 uint64_t row, struct error *err);

/* Sets `dictionary`, if `range` starts with the page of one. */
MUST_CHECK int leaf_fetch_dictionary(struct leaf *leaf,
				     struct leaf_context *context,
				     struct file_range range,
				     struct error *err);

/* After the last row: checks that the chunk has no more. */
MUST_CHECK int leaf_finish(struct leaf *leaf, struct leaf_context *context,
			   struct error *err);

void leaf_release(struct leaf *leaf);
void leaf_context_release(struct leaf_context *context);
