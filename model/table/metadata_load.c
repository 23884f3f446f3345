/* Makes a version out of what the scan of a metadata file found. */
#include <inttypes.h>

#include "model/base/limits.h"
#include "model/base/stats.h"
#include "model/table/metadata_parse.h"

#define NEWEST_FORMAT_VERSION 3

struct members {
	struct span format_version, uuid, location, last_updated_ms;
	struct span properties, current_snapshot_id, refs;
	struct table_context_input context;
};

static void find_members(struct span json, struct members *m)
{
	const struct jscan_field keys[] = {
		{ SPAN("format-version"), &m->format_version },
		{ SPAN("table-uuid"), &m->uuid },
		{ SPAN("location"), &m->location },
		{ SPAN("last-updated-ms"), &m->last_updated_ms },
		{ SPAN("properties"), &m->properties },
		{ SPAN("current-snapshot-id"), &m->current_snapshot_id },
		{ SPAN("refs"), &m->refs },
		{ SPAN("schemas"), &m->context.schemas },
		{ SPAN("schema"), &m->context.schema },
		{ SPAN("current-schema-id"), &m->context.current_schema_id },
		{ SPAN("partition-specs"), &m->context.specs },
		{ SPAN("partition-spec"), &m->context.spec },
		{ SPAN("default-spec-id"), &m->context.default_spec_id },
	};

	jscan_object(json.data, json.data + json.len, keys, COUNT_OF(keys));
}

static int load_head(struct metadata *metadata, struct members *m,
		     struct error *err)
{
	int64_t version = jscan_int64_or(m->format_version, 0);

	if (version < 1)
		return error_damaged(
			err, "not table metadata: format-version is missing");
	if (version > NEWEST_FORMAT_VERSION)
		return error_set(err, -ENOTSUP,
				 "format version %" PRId64
				 " is not supported; this icebergfs reads "
				 "versions 1 to %d",
				 version, NEWEST_FORMAT_VERSION);
	if (metadata_member(metadata, "view-uuid").len)
		return error_set(err, -ENOTSUP, "this is a view, not a table");
	if (m->properties.len != jscan_members(m->properties).len ||
	    m->refs.len != jscan_members(m->refs).len)
		return error_damaged(err,
				     "properties or refs is not an object");
	m->context.format_version = (int)version;
	metadata->last_updated_ms = jscan_int64_or(m->last_updated_ms, UNKNOWN);
	TRY(json_fields_text(m->uuid, &metadata->arena, &metadata->uuid, err));
	TRY(json_fields_name(m->location, "location", &metadata->arena,
			     &metadata->location, err));
	return properties_merge_json(&metadata->properties, m->properties, err);
}

/* Taken for absent, a setting would make expire/ wrong. */
static bool take_retention(struct span ref, const char *key, int64_t *out)
{
	return json_fields_optional(jscan_get(ref, key), out);
}

static int add_ref(struct metadata *metadata, const struct jscan_member *member,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct span json = member->value, type = jscan_get(json, "type");
	struct ref ref = {
		.is_branch = span_is(type, "\"branch\"") ||
			     span_is(type, "\"BRANCH\""),
	};

	jscan_unescape(&name, member->key);
	ref.name =
		(struct span){ arena_copy(&metadata->arena, buffer_span(&name)),
			       name.len };
	if (name.failed || !ref.name.data)
		return error_memory(err);
	if (!snapshot_parse_id(jscan_get(json, "snapshot-id"),
			       &ref.snapshot_id) ||
	    !(ref.is_branch || span_is(type, "\"tag\"") ||
	      span_is(type, "\"TAG\"")))
		return error_damaged(
			err, "the ref '%s' has no valid snapshot-id or type",
			ref.name.data);
	if (!take_retention(json, "max-ref-age-ms", &ref.max_ref_age_ms) ||
	    !take_retention(json, "min-snapshots-to-keep",
			    &ref.min_snapshots_to_keep) ||
	    !take_retention(json, "max-snapshot-age-ms",
			    &ref.max_snapshot_age_ms))
		return error_damaged(
			err, "the ref '%s' has a retention that is no number",
			ref.name.data);
	return ref.snapshot_id == NO_SNAPSHOT ?
		       0 :
		       vector_add(&metadata->named_refs, err, ref);
}

static int compare_refs(const void *a, const void *b)
{
	return span_compare(((const struct ref *)a)->name,
			    ((const struct ref *)b)->name);
}

static int load_refs(struct metadata *metadata, const struct members *m,
		     struct error *err)
{
	struct ref main = { SPAN("main"), true,	   NO_SNAPSHOT,
			    UNKNOWN,	  UNKNOWN, UNKNOWN };
	struct span rest = jscan_members(m->refs);
	struct jscan_member member;
	bool has_main = false;

	if (!snapshot_parse_id(m->current_snapshot_id, &main.snapshot_id))
		return error_damaged(err, "current-snapshot-id is invalid");
	while (jscan_next_member(&rest, &member))
		TRY(add_ref(metadata, &member, err));
	for (size_t i = 0; i < metadata->named_refs.count; i++) {
		const struct ref *ref = &metadata->named_refs.items[i];

		if (!span_equal(ref->name, main.name))
			continue;
		if (main.snapshot_id != NO_SNAPSHOT &&
		    main.snapshot_id != ref->snapshot_id)
			return error_damaged(err, "current-snapshot-id and the "
						  "ref 'main' disagree");
		main.snapshot_id = ref->snapshot_id;
		has_main = true;
	}
	metadata->current = metadata_snapshot(metadata, main.snapshot_id);
	if (main.snapshot_id != NO_SNAPSHOT && !metadata->current)
		return error_damaged(
			err, "the current snapshot is not among the snapshots");
	if (metadata->current && !has_main)
		TRY(vector_add(&metadata->named_refs, err, main));
	vector_sort(&metadata->named_refs, compare_refs);
	for (size_t i = 1; i < metadata->named_refs.count; i++) {
		const struct ref *ref = &metadata->named_refs.items[i];

		if (span_equal(ref[-1].name, ref->name))
			return error_damaged(err, "two refs have the name '%s'",
					     ref->name.data);
	}
	return 0;
}

static int64_t last_sequence_number(const struct metadata *metadata)
{
	return jscan_int64_or(metadata_member(metadata, "last-sequence-number"),
			      0);
}

static bool logs_version(const struct metadata *metadata,
			 const struct metadata *previous)
{
	struct span rest = jscan_elements(
			    metadata_member(metadata, "metadata-log")),
		    item;

	while (jscan_next_element(&rest, &item))
		if (jscan_int64_or(jscan_get(item, "timestamp-ms"),
				   INT64_MIN) == previous->last_updated_ms)
			return true;
	return false;
}

/*
 * Whether a version that has none of the previous one's snapshots comes after
 * them all the same, because they have expired. A table that is made again
 * starts from the beginning instead.
 */
static bool follows_expiry(const struct metadata *metadata,
			   const struct metadata *previous)
{
	int64_t last = last_sequence_number(previous);

	if (last > 0 && !metadata->snapshots.count)
		return last_sequence_number(metadata) >= last;
	for (size_t i = 0; i < metadata->snapshots.count; i++) {
		const struct snapshot *snapshot = metadata->snapshots.items[i];

		if (last > 0 ?
			    snapshot_details(snapshot).sequence_number <= last :
			    snapshot->timestamp_ms <= previous->last_updated_ms)
			return false;
	}
	/* Version 1 has no sequence numbers. */
	return last > 0 || logs_version(metadata, previous) ||
	       (metadata->snapshots.count &&
		metadata->snapshots.items[0]->parent_id != NO_SNAPSHOT);
}

/* A UUID can be absent or reused, so a wholly new history counts too. */
static struct digest incarnation_of(const struct metadata *metadata,
				    const struct metadata *previous,
				    bool shared)
{
	struct digest fresh = digest_of(
		span_of(*metadata->uuid ? metadata->uuid : metadata->location));

	if (!previous || strcmp(previous->uuid, metadata->uuid) != 0)
		return fresh;
	if (shared || !previous->snapshots.count ||
	    follows_expiry(metadata, previous))
		return previous->context->incarnation;
	digest_add(&fresh, metadata->identity);
	return fresh;
}

static int load_context(struct metadata *metadata,
			struct table_context_input *input,
			const struct metadata *previous, struct error *err)
{
	struct span list = { 0 };

	input->mapping = properties_get(&metadata->properties,
					"schema.name-mapping.default");
	input->has_unsigned_ids = metadata->has_unsigned_ids;
	input->snapshots = metadata->index;
	input->clues.location = metadata->location;
	input->clues.metadata_path =
		properties_get(&metadata->properties, "write.metadata.path");
	if (metadata->snapshots.count)
		list = snapshot_details(metadata->snapshots.items[0])
			       .manifest_list;
	TRY(json_fields_text(list, &metadata->arena,
			     &input->clues.manifest_list, err));
	return table_context_load(&metadata->context, input,
				  previous ? previous->context : NULL, err);
}

static int load(struct metadata *metadata, const struct metadata_origin *origin,
		const struct metadata *previous, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;
	struct members m = { .context.origin = origin };
	int shared;

	metadata->file =
		arena_copy(&metadata->arena, span_of(origin->location));
	metadata->reason =
		arena_copy(&metadata->arena, span_of(origin->reason));
	if (!metadata->file || !metadata->reason)
		return error_memory(err);
	metadata->in_place = origin->in_place;
	if (origin->content)
		file = file_ref(origin->content);
	else
		TRY(file_io_open_whole(&origin->io, origin->location,
				       LIMIT_METADATA_BYTES, &file, err));
	stats_add(COUNT_METADATA_FILES_PARSED, 1);
	shared = metadata_parse(metadata, file, previous, err);
	TRY(shared);
	find_members(buffer_span(&metadata->rest), &m);
	TRY(load_head(metadata, &m, err));
	TRY(metadata_build_index(metadata, err));
	TRY(load_refs(metadata, &m, err));
	/* Another writer may lay the same snapshots out differently. */
	shared |= previous && previous->current &&
		  metadata_snapshot(metadata, previous->current->id) &&
		  metadata_snapshot(metadata, previous->current->id)
				  ->timestamp_ms ==
			  previous->current->timestamp_ms;
	m.context.incarnation = incarnation_of(metadata, previous, shared);
	return load_context(metadata, &m.context, previous, err);
}

int metadata_load(struct metadata **out, const struct metadata_origin *origin,
		  const struct metadata *previous, struct error *err)
{
	static _Atomic uint64_t serial;
	SCOPED(metadata_release)
	struct metadata *metadata = calloc(1, sizeof(*metadata));
	int rc;

	if (!metadata)
		return error_memory(err);
	metadata->refs = 1;
	stats_add(COUNT_TABLE_VERSIONS, 1);
	digest_add_number(&metadata->identity, ++serial);
	rc = load(metadata, origin, previous, err);
	if (rc == 0)
		*out = metadata_ref(metadata);
	return error_wrap(err, rc, "metadata %s", origin->location);
}
