#include "model/manifest/entry_extras.h"

struct unpacked_manifest {
	struct memo memo;
	const struct datum_schema *schema;
	const void *schema_owner;
	struct buffer records;
	VECTOR(size_t) starts; /* of each record */
};

struct input {
	const struct table_context *context;
	const char *location;
};

static int build(void *value, const void *input, struct error *err)
{
	SCOPED(avro_records_release) struct avro_records r = { 0 };
	const struct input *in = input;
	struct unpacked_manifest *manifest = value;
	int more;

	TRY(avro_records_open(&r, in->context, in->location, err));
	manifest->schema = r.schema;
	manifest->schema_owner = memo_hold(r.parsed);
	while ((more = avro_records_next(&r, err)) > 0) {
		const uint8_t *start = r.in.at;

		datum_skip(&r.in, r.schema);
		if (r.in.failed)
			return avro_records_corrupt(&r, err);
		TRY(vector_add(&manifest->starts, err, manifest->records.len));
		buffer_append(&manifest->records, start,
			      (size_t)(r.in.at - start));
	}
	TRY(more);
	r.sound = true;
	manifest->memo.bytes =
		manifest->records.capacity + vector_bytes(&manifest->starts);
	return buffer_check(&manifest->records, err);
}

static void clear(void *value)
{
	struct unpacked_manifest *manifest = value;

	memo_drop(manifest->schema_owner);
	buffer_release(&manifest->records);
	vector_release(&manifest->starts);
}

static int visit_record(struct input in, const struct manifest_file *file,
			const struct manifest_entry *entry,
			const struct manifest_visitor *visitor,
			struct error *err)
{
	static const struct memo_kind kind = { "unpacked manifest",
					       sizeof(struct unpacked_manifest),
					       build, clear };
	SCOPED(memo_release) const struct unpacked_manifest *manifest = NULL;
	SCOPED(arena_release) struct arena arena = { 0 };
	SCOPED(manifest_reader_release)
	struct manifest_reader reader = {
		.arena = &arena,
		.spec = table_context_spec(in.context,
					   entry->partition->spec_id),
		.file = file,
		.next_row_id = UNKNOWN,
	};
	struct manifest_entry again;
	struct digest key;

	TRY(manifest_identity(in.context, file, &key, err));
	TRY(memo_get(table_context_cache(in.context), &kind, key, &in,
		     &manifest, err));
	if (entry->ordinal >= manifest->starts.count)
		return error_damaged(err, "it has changed since it was listed");
	reader.records = (struct avro_records){
		.schema = manifest->schema,
		.in = cursor_over(
			span_after(buffer_span(&manifest->records),
				   manifest->starts.items[entry->ordinal])),
		.count = entry->ordinal,
		.left_in_block = 1,
	};
	TRY(manifest_reader_next(&reader, true, &again, err));
	return visitor->visit(visitor->context, entry, &reader.extras, err);
}

int entry_extras_visit(const struct table_context *context,
		       const struct manifest_file *file,
		       const struct manifest_entry *entry,
		       const struct manifest_visitor *visitor,
		       struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	int rc;

	TRY(locator_resolve(&context->locator, file->path, &location, err));
	rc = visit_record((struct input){ context, buffer_text(&location) },
			  file, entry, visitor, err);
	return error_wrap(err, rc, "manifest %s", buffer_text(&location));
}
