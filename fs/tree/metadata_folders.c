/* metadata/ and schemas/. */
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "model/base/digits.h"
#include "model/base/parallel.h"
#include "model/table/metadata_files.h"

struct census {
	const struct file_io *io;
	const struct metadata_files *files;
	bool *exists;
};

static int find_metadata(const struct visit *visit, struct node *child,
			 struct error *err)
{
	SCOPED(memo_release) const struct metadata_files *files = NULL;
	struct file_status status;
	size_t index;
	int rc;

	TRY(metadata_files_get(visit->now, &files, err));
	TRY(naming_find(&files->naming, span_of(child->name), &index, err));
	rc = file_io_stat(&visit->now->layout->io,
			  files->locations.items[index].data, &status, NULL,
			  err);
	if (rc == -ENODATA || rc == -ENOTSUP)
		return node_absent(err);
	TRY(error_wrap(err, rc, "%s", files->locations.items[index].data));
	TRY(raw_bind_location(child, visit->now, files->locations.items[index],
			      (int64_t)status.size, err));
	/* Unlike a data file's, its name can be used again. */
	digest_add(&child->identity, status.stamp);
	child->size = status.size;
	child->modified_ms = status.modified_ms;
	return 0;
}

static int check_exists(void *context, size_t index, struct error *err)
{
	struct census *census = context;
	const char *location = census->files->locations.items[index].data;
	struct file_status status;
	int rc = file_io_stat(census->io, location, &status, NULL, err);

	census->exists[index] = rc == 0;
	return rc == -ENODATA || rc == -ENOTSUP ?
		       0 :
		       error_wrap(err, rc, "%s", location);
}

static int list_metadata(const struct visit *visit, struct listing *listing,
			 struct error *err)
{
	SCOPED(memo_release) const struct metadata_files *files = NULL;
	SCOPED(buffer_release) struct buffer name = { 0 };
	SCOPED(pointer_release) bool *exists = NULL;
	const struct layout *layout = visit->now->layout;

	TRY(metadata_files_get(visit->now, &files, err));
	exists = calloc(files->locations.count, sizeof(*exists));
	if (!exists)
		return error_memory(err);
	TRY(parallel_for(files->locations.count, layout->threads, check_exists,
			 &(struct census){ &layout->io, files, exists }, err));
	for (size_t i = 0; i < files->locations.count; i++) {
		name.len = 0;
		naming_put(&files->naming, i, &name);
		TRY(buffer_check(&name, err));
		if (exists[i])
			TRY(listing_add(listing, buffer_span(&name), NODE_FILE,
					err));
	}
	return 0;
}

const struct node_kind metadata_kind = { .find = find_metadata,
					 .list = list_metadata,
					 .changes = true };

static struct span schema_name(const struct schema *schema, char *text)
{
	return span_between(text,
			    stpcpy(digits_signed(text, schema->id), ".json"));
}

static int find_schema(const struct visit *visit, struct node *child,
		       struct error *err)
{
	const struct layout *layout = visit->now->layout;
	char text[DIGITS_MAX];

	for (size_t i = 0; i < layout->schemas.count; i++) {
		if (span_is(schema_name(layout->schemas.items[i], text),
			    child->name)) {
			child->subject.number = layout->schemas.items[i]->id;
			node_bind_report(child, visit->now,
					 &numbered_schema_json);
			return 0;
		}
	}
	return node_absent(err);
}

static int list_schemas(const struct visit *visit, struct listing *listing,
			struct error *err)
{
	const struct layout *layout = visit->now->layout;
	char text[DIGITS_MAX];

	for (size_t i = 0; i < layout->schemas.count; i++)
		TRY(listing_add(listing,
				schema_name(layout->schemas.items[i], text),
				NODE_FILE, err));
	return 0;
}

const struct node_kind schemas_kind = { .find = find_schema,
					.list = list_schemas,
					.changes = true };
