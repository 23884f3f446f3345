#include "model/catalog/folder_listing.h"

#include "model/io/location.h"
#include "model/table/metadata_name.h"

#define PAGE_ENTRIES 1000

struct look {
	struct folder_listing *listing;
	size_t spare; /* entries still worth seeing once one has been found */
};

static int note(void *context, const struct storage_entry *entry,
		struct error *err)
{
	struct look *look = context;
	struct folder_listing *listing = look->listing;
	struct storage_entry kept = *entry;

	if (!entry->status.is_folder && metadata_is_file_name(entry->name)) {
		kept.name.data = arena_copy(&listing->arena, entry->name);
		TRY(kept.name.data ? vector_add(&listing->entries, err, kept) :
				     error_memory(err));
	}
	look->spare -= look->spare > 0;
	listing->whole = look->spare || !listing->entries.count;
	return !listing->whole;
}

/*
 * Locally a hint is proof enough: the one metadata file may be the last of
 * 80,000 names.
 */
static int has_local_hint(const struct file_io *io, const char *folder,
			  struct error *err)
{
	SCOPED(buffer_release) struct buffer hint = { 0 };
	struct file_status status;

	if (!location_is_local(span_of(folder)))
		return 0;
	TRY(location_join(&hint, folder, HINT_NAME, err));
	return file_io_stat(io, buffer_text(&hint), &status, NULL, err) == 0;
}

int folder_listing_take(struct folder_listing *listing,
			const struct file_io *io, const char *folder,
			struct error *err)
{
	struct look look = { listing, location_is_local(span_of(folder)) ?
					      0 :
					      PAGE_ENTRIES };
	const struct storage_query query = { folder, .visit = note,
					     .context = &look };
	int rc;

	folder_listing_release(listing);
	rc = has_local_hint(io, folder, err);
	if (rc)
		return rc;
	rc = file_io_list(io, &query, err);
	return rc < 0 && rc != -ENODATA ? rc : listing->entries.count > 0;
}

int folder_listing_list(const struct folder_listing *listing,
			const struct file_io *io,
			const struct storage_query *query, struct error *err)
{
	int rc = 0;

	if (!listing->whole)
		return file_io_list(io, query, err);
	for (size_t i = 0; !rc && i < listing->entries.count; i++)
		if (span_starts(listing->entries.items[i].name,
				span_of(query->prefix)))
			rc = query->visit(query->context,
					  &listing->entries.items[i], err);
	return MIN(rc, 0);
}

void folder_listing_release(struct folder_listing *listing)
{
	vector_release(&listing->entries);
	arena_release(&listing->arena);
	*listing = (struct folder_listing){ 0 };
}
