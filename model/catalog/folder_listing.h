/*
 * The first look into a metadata folder. In an object store, one request shows
 * all of a small folder, and then finding the current version needs no other.
 */
#pragma once

#include "model/io/file_io.h"

/* Starts zeroed. */
struct folder_listing {
	bool whole; /* `entries` has every metadata file of the folder */
	VECTOR(struct storage_entry) entries;
	struct arena arena;
};

/* Replaces the listing. Gives 1 if metadata files lie directly in `folder`. */
MUST_CHECK int folder_listing_take(struct folder_listing *listing,
				   const struct file_io *io, const char *folder,
				   struct error *err);

/* As file_io_list() on that folder, but perhaps of its metadata files alone. */
MUST_CHECK int folder_listing_list(const struct folder_listing *listing,
				   const struct file_io *io,
				   const struct storage_query *query,
				   struct error *err);

/* Leaves it zeroed. */
void folder_listing_release(struct folder_listing *listing);
