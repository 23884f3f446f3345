#include "model/manifest/manifest.h"

#include "model/base/parallel.h"
#include "model/base/stats.h"

/* Fewer bytes than this are parsed sooner than a thread starts. */
#define WORTH_THREADS_BYTES (64 * KIB)

struct input {
	const struct table_context *context;
	const struct manifest_file *file;
};

struct group_load {
	const struct table_context *context;
	struct manifest_group *group;
};

int manifest_identity(const struct table_context *context,
		      const struct manifest_file *file, struct digest *out,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer key = { 0 };
	const struct partition_type *spec =
		table_context_spec(context, file->spec_id);
	/* All that entries inherit or are checked against. */
	const int64_t numbers[] = { file->sequence_number,
				    file->added_snapshot_id, file->first_row_id,
				    file->holds_deletes, file->length };

	TRY(locator_resolve(&context->locator, file->path, &key, err));
	buffer_append(&key, numbers, sizeof(numbers));
	buffer_put(&key, digest_span(&context->incarnation));
	buffer_put(&key,
		   digest_span(spec ? &spec->identity : &context->identity));
	*out = digest_of(buffer_span(&key));
	return buffer_check(&key, err);
}

static bool is_open_ended(const struct avro_records *records, int64_t length)
{
	int64_t size = (int64_t)records->container.size;

	if (size == length)
		return false;
	/* PyIceberg gives each entry a block, so a lone one shows nothing. */
	return !records->has_room ||
	       (records->count == 1 && (size < length || length == UNKNOWN));
}

static int read_entries(struct manifest *manifest, const struct input *in,
			const char *location, struct error *err)
{
	SCOPED(manifest_reader_release)
	struct manifest_reader reader = { .arena = &manifest->arena };
	struct manifest_entry entry;
	int more;

	TRY(manifest_reader_open(&reader, in->context, in->file, location,
				 err));
	stats_add(COUNT_MANIFESTS_PARSED, 1);
	while ((more = manifest_reader_next(&reader, false, &entry, err)) > 0)
		if (entry.status != STATUS_DELETED)
			TRY(vector_add(&manifest->entries, err, entry));
	vector_trim(&manifest->entries);
	manifest->size_bytes = reader.records.container.size;
	manifest->content = reader.records.place;
	manifest->is_open_ended =
		is_open_ended(&reader.records, in->file->length);
	manifest->memo.bytes =
		vector_bytes(&manifest->entries) + manifest->arena.bytes;
	return more;
}

static int build(void *value, const void *input, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	const struct input *in = input;
	int rc;

	TRY(locator_resolve(&in->context->locator, in->file->path, &location,
			    err));
	rc = read_entries(value, in, buffer_text(&location), err);
	return error_wrap(err, rc, "manifest %s", buffer_text(&location));
}

static void clear(void *value)
{
	struct manifest *manifest = value;

	vector_release(&manifest->entries);
	arena_release(&manifest->arena);
}

static const struct memo_kind kind = { "manifest", sizeof(struct manifest),
				       build, clear };

int manifest_get(const struct table_context *context,
		 const struct manifest_file *file, const struct manifest **out,
		 struct error *err)
{
	const struct input input = { context, file };
	struct digest key;

	TRY(manifest_identity(context, file, &key, err));
	return memo_get(table_context_cache(context), &kind, key, &input, out,
			err);
}

void manifest_pass_by(const struct manifest *manifest)
{
	memo_pass_by(manifest);
	content_forget(manifest->content);
}

static int load_one(void *context, size_t index, struct error *err)
{
	struct group_load *load = context;
	const struct manifest **slot = &load->group->manifests[index];

	return *slot ? 0 :
		       manifest_get(load->context,
				    load->group->files.items[index], slot, err);
}

size_t manifest_group_threads(const struct manifest_group *group,
			      const struct table_context *context)
{
	size_t missing = 0, missing_bytes = 0;

	for (size_t i = 0; i < group->files.count; i++) {
		if (group->manifests[i])
			continue;
		missing++;
		missing_bytes += MIN((uint64_t)group->files.items[i]->length,
				     WORTH_THREADS_BYTES);
	}
	return missing_bytes < WORTH_THREADS_BYTES && !context->is_remote ?
		       1 :
		       MIN(context->threads, missing);
}

int manifest_group_load(struct manifest_group *group,
			const struct table_context *context, struct error *err)
{
	struct group_load load = { context, group };

	group->manifests =
		calloc(group->files.count + 1, sizeof(*group->manifests));
	if (!group->manifests)
		return error_memory(err);
	for (size_t i = 0; i < group->files.count; i++) {
		struct digest key;

		TRY(manifest_identity(context, group->files.items[i], &key,
				      err));
		group->manifests[i] =
			memo_peek(table_context_cache(context), &kind, key);
	}
	return parallel_for(group->files.count,
			    manifest_group_threads(group, context), load_one,
			    &load, err);
}

void manifest_group_release(struct manifest_group *group)
{
	for (size_t i = 0; group->manifests && i < group->files.count; i++)
		memo_drop(group->manifests[i]);
	free(group->manifests);
	group->manifests = NULL;
	vector_release(&group->files);
}

static int visit_entries(const struct input *in, const char *location,
			 const struct manifest_visitor *visitor,
			 struct error *err)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	SCOPED(manifest_reader_release)
	struct manifest_reader reader = { .arena = &arena,
					  .metrics_of = visitor->metrics_of };
	struct manifest_entry entry;
	int more;

	TRY(manifest_reader_open(&reader, in->context, in->file, location,
				 err));
	while ((more = manifest_reader_next(&reader, true, &entry, err)) > 0)
		TRY(visitor->visit(visitor->context, &entry, &reader.extras,
				   err));
	return more;
}

int manifest_visit(const struct table_context *context,
		   const struct manifest_file *file,
		   const struct manifest_visitor *visitor, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	const struct input input = { context, file };
	int rc;

	TRY(locator_resolve(&context->locator, file->path, &location, err));
	rc = visit_entries(&input, buffer_text(&location), visitor, err);
	return error_wrap(err, rc, "manifest %s", buffer_text(&location));
}
