/* A page of a listing, as a store's parser fills it in. Starts zeroed. */
#pragma once

#include "model/base/arena.h"
#include "model/base/vector.h"
#include "model/io/storage.h"

struct store_page {
	/* Objects and common prefixes, named by their whole keys. */
	VECTOR(struct storage_entry) entries;
	bool truncated;
	struct span next_token;
	/* It could not be read, but might be with its keys percent-encoded. */
	bool needs_encoding;
	struct arena arena;

	/* The entry that the parser has in hand. */
	struct store_page_draft {
		struct storage_entry entry;
		struct span etag;
		bool sized;
	} draft;
};

/* Copies text to where it lasts as long as the page, with a NUL after it. */
MUST_CHECK int store_page_keep(struct store_page *page, struct span text,
			       struct span *out, struct error *err);

/* Checks the draft, and moves it to the entries. */
MUST_CHECK int store_page_add(struct store_page *page, bool is_folder,
			      struct error *err);

void store_page_release(struct store_page *page);
