#include "model/table/metadata_log.h"

#include <stdio.h>

static struct span location_at(const void *locations, size_t index)
{
	return ((const struct span *)locations)[index];
}

static int add(struct metadata_log *files, struct span location,
	       struct error *err)
{
	location.data = arena_copy(&files->arena, location);
	return location.data ? vector_add(&files->locations, err, location) :
			       error_memory(err);
}

/* Adds the file that `key` names in each item of the metadata's `list`. */
static int add_listed(struct metadata_log *files,
		      const struct metadata *metadata, const char *list,
		      const char *key, struct error *err)
{
	SCOPED(buffer_release) struct buffer recorded = { 0 };
	SCOPED(buffer_release) struct buffer location = { 0 };
	struct span rest = jscan_elements(metadata_member(metadata, list)),
		    item;
	char what[64];

	snprintf(what, sizeof(what), "a %s in %s", key, list);
	while (jscan_next_element(&rest, &item)) {
		recorded.len = 0;
		jscan_put_text(&recorded, jscan_get(item, key));
		TRY(buffer_check(&recorded, err));
		TRY(json_fields_check_location(buffer_span(&recorded), what,
					       err));
		TRY(locator_resolve(&metadata->context->locator,
				    buffer_span(&recorded), &location, err));
		TRY(add(files, buffer_span(&location), err));
	}
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct metadata *metadata = input;
	struct metadata_log *files = value;

	TRY(add_listed(files, metadata, "metadata-log", "metadata-file", err));
	TRY(add_listed(files, metadata, "statistics", "statistics-path", err));
	TRY(add_listed(files, metadata, "partition-statistics",
		       "statistics-path", err));
	TRY(add(files, span_of(metadata->file), err));
	files->names =
		(struct file_names){ files->locations.items,
				     files->locations.count, location_at };
	TRY(file_names_build(&files->names, err));
	files->memo.bytes = vector_bytes(&files->locations) +
			    file_names_bytes(&files->names) +
			    files->arena.bytes;
	return 0;
}

static void clear(void *value)
{
	struct metadata_log *files = value;

	file_names_release(&files->names);
	vector_release(&files->locations);
	arena_release(&files->arena);
}

int metadata_log_get(const struct metadata *metadata,
		     const struct metadata_log **out, struct error *err)
{
	static const struct memo_kind kind = { "metadata files",
					       sizeof(struct metadata_log),
					       build, clear };

	return memo_get(table_context_cache(metadata->context), &kind,
			metadata->identity, metadata, out, err);
}
