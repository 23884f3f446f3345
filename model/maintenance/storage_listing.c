#include "model/maintenance/storage_listing.h"

#include "model/io/location.h"
#include "model/table/metadata_log.h"
#include "model/table/metadata_name.h"

static int add_file(void *context, const struct storage_entry *entry,
		    struct error *err)
{
	struct storage_listing *listing = context;
	size_t root_len = listing->root.len, index;
	int fresh;

	buffer_putc(&listing->root, '/');
	buffer_put(&listing->root, entry->name);
	TRY(buffer_check(&listing->root, err));
	fresh = map_add(&listing->locations, buffer_span(&listing->root),
			&index, err);
	listing->root.len = root_len;
	if (fresh <= 0)
		return fresh;
	return vector_add(
		&listing->files, err,
		(struct listed_file){ listing->locations.keys.items[index].data,
				      entry->status.size,
				      entry->status.modified_ms });
}

/* Replaces `out` by the name that a listing would give the file. */
static int real_name(const struct table_context *context, const char *location,
		     struct buffer *out, struct error *err)
{
	struct file_status status;
	int rc = -ENODATA;

	out->len = 0;
	if (location_is_local(span_of(location)))
		rc = file_io_stat(&context->io, location, &status, out, err);
	if (rc != -ENODATA)
		return error_wrap(err, rc, "%s", location);
	buffer_puts(out, location);
	return buffer_check(out, err);
}

int storage_listing_take(struct storage_listing *listing,
			 const struct table_context *context, struct error *err)
{
	SCOPED(buffer_release) struct buffer root = { 0 };
	int rc;

	TRY(locator_resolve(&context->locator,
			    span_of(context->locator.recorded_root), &root,
			    err));
	TRY(real_name(context, buffer_text(&root), &listing->root, err));
	rc = file_io_list(&context->io,
			  &(struct storage_query){ .folder = buffer_text(&root),
						   .deep = true,
						   .visit = add_file,
						   .context = listing },
			  err);
	return error_wrap(err, rc, "listing %s", buffer_text(&root));
}

/* Adds the metadata files in use, and the folders of other tables. */
static int find_spared(struct map *spared,
		       const struct storage_listing *listing,
		       const struct metadata *metadata, struct error *err)
{
	SCOPED(memo_release) const struct metadata_log *own = NULL;
	SCOPED(buffer_release) struct buffer real = { 0 };
	size_t index;

	TRY(metadata_log_get(metadata, &own, err));
	for (size_t i = 0; i < own->locations.count; i++) {
		TRY(real_name(metadata->context, own->locations.items[i].data,
			      &real, err));
		TRY(map_add(spared, buffer_span(&real), &index, err));
	}
	for (size_t i = 0; i < listing->files.count; i++) {
		struct span location =
			span_of(listing->files.items[i].location);
		struct span folder = location_folder(location),
			    table = location_folder(folder);

		if (table.len > listing->root.len &&
		    span_is(location_name(folder), "metadata") &&
		    metadata_is_file_name(location_name(location)))
			TRY(map_add(spared, table, &index, err));
	}
	return 0;
}

/* Such as checksums, markers and _delta_log, which belong to others. */
static bool is_hidden(struct span name)
{
	return !name.len || ((name.data[0] == '.' || name.data[0] == '_') &&
			     !memchr(name.data, '=', name.len));
}

static bool is_spared(const struct map *spared, struct span location,
		      size_t root_len)
{
	if (span_is(location_name(location), "version-hint.text"))
		return true;
	for (; location.len > root_len; location = location_folder(location))
		if (is_hidden(location_name(location)) ||
		    map_find(spared, location) != MAP_ABSENT)
			return true;
	return false;
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct listed_file *)a)->location,
		      ((const struct listed_file *)b)->location);
}

/* A file in use that we fail to recognise would be listed as unused. */
static int check_recognised(const struct storage_listing *listing,
			    const struct reachable *reachable,
			    struct error *err)
{
	SCOPED(map_release) struct map names = { 0 };
	size_t index;

	for (size_t i = 0; i < listing->files.count; i++)
		TRY(map_add(&names,
			    location_name(
				    span_of(listing->files.items[i].location)),
			    &index, err));
	for (size_t i = 0; i < reachable->files.count; i++) {
		const struct reachable_file *file = &reachable->files.items[i];
		struct span location = span_of(file->location);
		bool elsewhere = location_is_local(location) ?
					 file->missing :
					 map_find(&listing->locations,
						  location) == MAP_ABSENT;

		if (elsewhere &&
		    map_find(&names, location_name(location)) != MAP_ABSENT)
			return error_set(err, -ENOTSUP,
					 "refused: the table names %s, and an "
					 "unreferenced file in its folder has "
					 "that name; if they are one file, say "
					 "so with remap=",
					 file->recorded);
	}
	return 0;
}

int storage_listing_keep_unreferenced(struct storage_listing *listing,
				      const struct metadata *metadata,
				      const struct reachable *reachable,
				      struct error *err)
{
	SCOPED(map_release) struct map spared = { 0 };
	size_t kept = 0;

	TRY(find_spared(&spared, listing, metadata, err));
	for (size_t i = 0; i < listing->files.count; i++) {
		struct span location =
			span_of(listing->files.items[i].location);

		if (map_find(&reachable->locations, location) == MAP_ABSENT &&
		    !is_spared(&spared, location, listing->root.len))
			listing->files.items[kept++] = listing->files.items[i];
	}
	listing->files.count = kept;
	vector_sort(&listing->files, compare_files);
	return check_recognised(listing, reachable, err);
}

void storage_listing_release(struct storage_listing *listing)
{
	map_release(&listing->locations);
	vector_release(&listing->files);
	buffer_release(&listing->root);
}
