/* pinned.metadata.json: table metadata that holds one snapshot. */
#include "fs/report/reports.h"
#include "fs/report/specs.h"

/* The specification's id for "no partition field has been assigned yet". */
#define NO_PARTITION_ID 999

static void put_schema(struct jwrite *w, const char *key,
		       const struct schema *schema)
{
	struct span identifiers =
		jscan_get(schema->json, "identifier-field-ids");

	jwrite_open(w, key, '{');
	jwrite_literal(w, "type", "\"struct\"");
	jwrite_number(w, "schema-id", schema->id);
	if (identifiers.len)
		jwrite_copy(w, "identifier-field-ids", identifiers);
	jwrite_copy(w, "fields", jscan_get(schema->json, "fields"));
	jwrite_close(w, '}');
}

/* All of them, as deletes and old specs can name columns that have gone. */
static void put_schemas(struct jwrite *w, const struct metadata *metadata,
			const struct schema *current)
{
	const struct table_context *context = metadata->context;
	int64_t last_id =
		jscan_int64_or(metadata_member(metadata, "last-column-id"), 0);

	if (context->format_version == 1)
		put_schema(w, "schema", current);
	jwrite_number(w, "current-schema-id", current->id);
	jwrite_open(w, "schemas", '[');
	for (size_t i = 0; i < context->schemas.count; i++) {
		const struct schema *schema = context->schemas.items[i];

		put_schema(w, NULL, schema);
		if (schema->columns.count)
			last_id = MAX(
				last_id,
				schema->columns.items[schema->columns.count - 1]
					.field->id);
	}
	jwrite_close(w, ']');
	jwrite_number(w, "last-column-id", last_id);
}

/* The default has no fields, since today's may use a column it lacks. */
static void put_specs(struct jwrite *w, const struct table_context *context)
{
	int64_t empty_id = UNKNOWN, next_id = 0,
		last_field_id = NO_PARTITION_ID;

	for (size_t i = 0; i < context->specs.count; i++) {
		const struct spec *spec = context->specs.items[i].spec;

		if (!spec->field_count)
			empty_id = spec->id;
		next_id = MAX(next_id, (int64_t)spec->id + 1);
		for (size_t k = 0; k < spec->field_count; k++)
			last_field_id = MAX(last_field_id, spec->fields[k].id);
	}
	if (context->format_version == 1)
		jwrite_literal(w, "partition-spec", "[]");
	jwrite_number(w, "default-spec-id",
		      empty_id == UNKNOWN ? next_id : empty_id);
	jwrite_open(w, "partition-specs", '[');
	specs_put_json(w, context);
	if (empty_id == UNKNOWN) {
		jwrite_open(w, NULL, '{');
		jwrite_number(w, "spec-id", next_id);
		jwrite_literal(w, "fields", "[]");
		jwrite_close(w, '}');
	}
	jwrite_close(w, ']');
	jwrite_number(w, "last-partition-id", last_field_id);
	jwrite_number(w, "default-sort-order-id", 0);
	jwrite_copy(w, "sort-orders", SPAN("[{\"order-id\":0,\"fields\":[]}]"));
}

static void put_snapshot(struct jwrite *w, const struct snapshot *snapshot)
{
	jwrite_number(w, "current-snapshot-id", snapshot->id);
	jwrite_open(w, "refs", '{');
	jwrite_open(w, "main", '{');
	jwrite_number(w, "snapshot-id", snapshot->id);
	jwrite_literal(w, "type", "\"branch\"");
	jwrite_close(w, '}');
	jwrite_close(w, '}');
	jwrite_open(w, "snapshots", '[');
	jwrite_copy(w, NULL, snapshot_json(snapshot));
	jwrite_close(w, ']');
	jwrite_open(w, "snapshot-log", '[');
	jwrite_open(w, NULL, '{');
	jwrite_number(w, "timestamp-ms", snapshot->timestamp_ms);
	jwrite_number(w, "snapshot-id", snapshot->id);
	jwrite_close(w, '}');
	jwrite_close(w, ']');
	jwrite_literal(w, "metadata-log", "[]");
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	static const char *const copied[] = {
		"format-version", "table-uuid",	 "location",
		"properties",	  "next-row-id", "encryption-keys",
	};
	const struct metadata *metadata = subject->metadata;
	const struct schema *schema;
	struct jwrite w = { out };

	TRY(snapshot_schema(subject->snapshot, metadata->context, &schema,
			    err));
	jwrite_open(&w, NULL, '{');
	for (size_t i = 0; i < COUNT_OF(copied); i++)
		if (metadata_member(metadata, copied[i]).len)
			jwrite_copy(&w, copied[i],
				    metadata_member(metadata, copied[i]));
	if (metadata->context->format_version > 1)
		jwrite_number(
			&w, "last-sequence-number",
			snapshot_details(subject->snapshot).sequence_number);
	jwrite_number(&w, "last-updated-ms", subject->snapshot->timestamp_ms);
	put_schemas(&w, metadata, schema);
	put_specs(&w, metadata->context);
	put_snapshot(&w, subject->snapshot);
	jwrite_close(&w, '}');
	return 0;
}

const struct report pinned_metadata_json = { DEPENDS_ON_VERSION, render };
