#include "model/maintenance/missing_files.h"

#include "model/base/log.h"
#include "model/base/parallel.h"
#include "model/io/location.h"
#include "model/maintenance/storage_listing.h"

enum answer {
	PRESENT,
	ABSENT,
	REFUSED
};

struct search {
	const struct table_context *context;
	const struct reachable *reachable;
	struct storage_listing listing;
	bool is_listed;
	uint8_t *answers; /* an `enum answer` for each file */
};

static void search_release(struct search *search)
{
	storage_listing_release(&search->listing);
	free(search->answers);
}

static int stop(void *context, const struct storage_entry *entry,
		struct error *err)
{
	(void)context, (void)entry, (void)err;
	return 1;
}

bool missing_files_are_refused(const struct metadata *metadata)
{
	SCOPED(buffer_release) struct buffer folder = { 0 };
	const struct file_io *io = &metadata->context->io;
	struct storage_query query = { .visit = stop };
	struct file_status status;
	struct error ignored; /* the caller has the first refusal to report */

	buffer_put(&folder, location_folder(span_of(metadata->file)));
	query.folder = buffer_text(&folder);
	return !folder.failed && location_is_remote(buffer_span(&folder)) &&
	       file_io_list(io, &query, &ignored) == -EACCES &&
	       file_io_stat(io, metadata->file, &status, NULL, &ignored) == 0;
}

static int look_for(void *context, size_t index, struct error *err)
{
	const struct search *search = context;
	const struct reachable_file *file =
		&search->reachable->files.items[index];
	struct span location = span_of(file->location);
	bool is_below =
		search->listing.root.len &&
		location_within(location, buffer_span(&search->listing.root),
				NULL);
	struct file_status status;
	int rc;

	if (location_is_local(location))
		rc = file->missing ? -ENODATA : 0;
	else if (is_below && search->is_listed)
		rc = map_find(&search->listing.locations, location) ==
				     MAP_ABSENT ?
			     -ENODATA :
			     0;
	else
		rc = file_io_stat(&search->context->io, file->location, &status,
				  NULL, err);
	if (rc == -ENODATA)
		search->answers[index] = ABSENT;
	else if (rc == -EACCES && is_below)
		search->answers[index] = REFUSED;
	else
		return error_wrap(err, rc, "%s", file->location);
	return 0;
}

/* A policy may open the metadata alone, and that makes no data missing. */
static int check_refusals(const struct search *search,
			  const struct metadata *metadata, struct error *err)
{
	const struct reachable_file *files = search->reachable->files.items;
	const struct reachable_file *refused = NULL;
	bool opens_data = false, refuses_data = false;

	for (size_t i = 0; i < search->reachable->files.count; i++) {
		bool is_data = files[i].kind < REACHABLE_MANIFEST;

		opens_data |= is_data && search->answers[i] == PRESENT;
		refuses_data |= is_data && search->answers[i] == REFUSED;
		if (search->answers[i] == REFUSED)
			refused = &files[i];
	}
	if (!refused)
		return 0;
	if ((refuses_data && !opens_data) ||
	    !missing_files_are_refused(metadata))
		return error_set(err, -EACCES,
				 "%s: refused by storage, which does not say "
				 "whether it is there",
				 refused->location);
	log_problem("warning: %.*s may not be listed, so files that storage "
		    "refuses, such as %s, are taken to be missing",
		    SPAN_ARG(buffer_span(&search->listing.root)),
		    refused->location);
	return 0;
}

int missing_files_find(bool *out, const struct metadata *metadata,
		       const struct reachable *reachable, struct error *err)
{
	const struct table_context *context = metadata->context;
	SCOPED(search_release) struct search search = { context, reachable };
	size_t count = reachable->files.count;

	search.answers = calloc(count + 1, sizeof(*search.answers));
	if (!search.answers)
		return error_memory(err);
	if (context->is_remote) {
		int rc = storage_listing_take(&search.listing, context, err);

		search.is_listed = rc == 0;
		TRY(rc == -EACCES ? 0 : rc);
	}
	TRY(parallel_for(count, context->is_remote ? context->threads : 1,
			 look_for, &search, err));
	TRY(check_refusals(&search, metadata, err));
	for (size_t i = 0; i < count; i++)
		out[i] = search.answers[i] != PRESENT;
	return 0;
}
