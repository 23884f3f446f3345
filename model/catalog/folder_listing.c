#include "model/catalog/folder_listing.h"

#include "model/catalog/folder_search.h"
#include "model/io/location.h"
#include "model/table/metadata_name.h"

#define PAGE_ENTRIES 1000

struct look {
	struct glimpse *glimpse;
	size_t spare; /* entries still worth seeing once one has been found */
};

static int note(void *context, const struct storage_entry *entry,
		struct error *err)
{
	struct look *look = context;
	struct glimpse *glimpse = look->glimpse;
	struct storage_entry kept = *entry;

	if (!entry->status.is_folder && metadata_is_file_name(entry->name)) {
		kept.name.data = arena_copy(&glimpse->arena, entry->name);
		TRY(kept.name.data ? vector_add(&glimpse->entries, err, kept) :
				     error_memory(err));
	}
	look->spare -= look->spare > 0;
	glimpse->whole = look->spare || !glimpse->entries.count;
	return !glimpse->whole;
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
	TRY(search_join(&hint, folder, HINT_NAME, err));
	return file_io_stat(io, buffer_text(&hint), &status, NULL, err) == 0;
}

int glimpse_take(struct glimpse *glimpse, const struct file_io *io,
		 const char *folder, struct error *err)
{
	struct look look = { glimpse, location_is_local(span_of(folder)) ?
					      0 :
					      PAGE_ENTRIES };
	const struct storage_query query = { folder, .visit = note,
					     .context = &look };
	int rc;

	glimpse_release(glimpse);
	rc = has_local_hint(io, folder, err);
	if (rc)
		return rc;
	rc = file_io_list(io, &query, err);
	return rc < 0 && rc != -ENODATA ? rc : glimpse->entries.count > 0;
}

int glimpse_list(const struct glimpse *glimpse, const struct file_io *io,
		 const struct storage_query *query, struct error *err)
{
	int rc = 0;

	if (!glimpse->whole)
		return file_io_list(io, query, err);
	for (size_t i = 0; !rc && i < glimpse->entries.count; i++)
		if (span_starts(glimpse->entries.items[i].name,
				span_of(query->prefix)))
			rc = query->visit(query->context,
					  &glimpse->entries.items[i], err);
	return MIN(rc, 0);
}

void glimpse_release(struct glimpse *glimpse)
{
	vector_release(&glimpse->entries);
	arena_release(&glimpse->arena);
	*glimpse = (struct glimpse){ 0 };
}
