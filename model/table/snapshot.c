#include "model/table/snapshot.h"

#include "model/base/calendar.h"
#include "model/base/refcount.h"
#include "model/base/stats.h"

bool snapshot_parse_id(struct span json, int128_t *out)
{
	*out = NO_SNAPSHOT;
	return !json.len || (jscan_int128(json, out) && *out >= INT64_MIN &&
			     *out <= UINT64_MAX);
}

int snapshot_new(struct snapshot **out, const struct snapshot_text *text,
		 struct slab **slab, struct error *err)
{
	const struct span json = text->json;
	struct snapshot head = { .refs = 1, .json_len = (uint32_t)json.len };
	size_t bytes = sizeof(head) + json.len;

	if (!text->id.len || !snapshot_parse_id(text->id, &head.id) ||
	    !snapshot_parse_id(text->parent_id, &head.parent_id) ||
	    !jscan_int64(text->timestamp_ms, &head.timestamp_ms))
		return error_damaged(err,
				     "a snapshot has no valid snapshot-id, "
				     "parent-snapshot-id or timestamp-ms");
	*out = slab ? slab_take(slab, bytes) : NULL;
	head.in_slab = *out;
	if (!*out && !(*out = malloc(bytes)))
		return error_memory(err);
	**out = head;
	memcpy((*out)->json, json.data, json.len);
	stats_add(COUNT_SNAPSHOTS_INDEXED, 1);
	return 0;
}

struct snapshot_details snapshot_details(const struct snapshot *snapshot)
{
	struct snapshot_details details;
	struct span sequence_number, schema_id;
	const struct jscan_field keys[] = {
		{ SPAN("sequence-number"), &sequence_number },
		{ SPAN("schema-id"), &schema_id },
		{ SPAN("summary"), &details.summary },
		{ SPAN("manifest-list"), &details.manifest_list },
		{ SPAN("manifests"), &details.manifests },
	};

	jscan_object(snapshot->json, snapshot->json + snapshot->json_len, keys,
		     COUNT_OF(keys));
	details.sequence_number = jscan_int64_or(sequence_number, 0);
	details.schema_id = jscan_int64_or(schema_id, UNKNOWN);
	return details;
}

struct snapshot_summary snapshot_summary(const struct snapshot *snapshot)
{
	struct span rest = jscan_members(snapshot_details(snapshot).summary);
	struct snapshot_summary s = { 0 };
	const struct {
		struct span key;
		int64_t *count;
	} counts[] = {
		{ SPAN("added-records"), &s.added_records },
		{ SPAN("deleted-records"), &s.deleted_records },
		{ SPAN("total-records"), &s.total_records },
		{ SPAN("added-data-files"), &s.added_data_files },
		{ SPAN("deleted-data-files"), &s.deleted_data_files },
		{ SPAN("total-data-files"), &s.total_data_files },
		{ SPAN("added-delete-files"), &s.added_delete_files },
		{ SPAN("removed-delete-files"), &s.removed_delete_files },
		{ SPAN("total-delete-files"), &s.total_delete_files },
		{ SPAN("total-position-deletes"), &s.total_position_deletes },
		{ SPAN("total-equality-deletes"), &s.total_equality_deletes },
		{ SPAN("added-files-size"), &s.added_files_size },
		{ SPAN("removed-files-size"), &s.removed_files_size },
		{ SPAN("total-files-size"), &s.total_files_size },
	};
	struct jscan_member member;

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		*counts[i].count = UNKNOWN;
	while (jscan_next_member(&rest, &member)) {
		for (size_t i = 0; i < COUNT_OF(counts); i++)
			if (span_equal(member.key, counts[i].key))
				*counts[i].count = MAX(
					jscan_int64_or(member.value, UNKNOWN),
					UNKNOWN);
		if (!jscan_is_string(member.value))
			continue;
		if (span_is(member.key, "operation"))
			s.operation = member.value;
		else if (span_is(member.key, "engine-name"))
			s.engine = member.value;
		else if (span_is(member.key, "engine-version"))
			s.engine_version = member.value;
		/* Older writers show themselves only by their own keys. */
		else if (!s.engine.len &&
			 span_starts(member.key, SPAN("spark.")))
			s.engine = SPAN("\"spark\"");
		else if (!s.engine.len &&
			 span_starts(member.key, SPAN("flink.")))
			s.engine = SPAN("\"flink\"");
		else if (!s.engine.len &&
			 span_starts(member.key, SPAN("trino_")))
			s.engine = SPAN("\"trino\"");
	}
	return s;
}

struct digest snapshot_identity(const struct snapshot *snapshot)
{
	return digest_of(snapshot ? snapshot_json(snapshot) : SPAN(""));
}

int snapshot_schema(const struct snapshot *snapshot,
		    const struct table_context *context,
		    const struct schema **out, struct error *err)
{
	struct span json = jscan_get(snapshot_json(snapshot), "schema-id");
	int64_t id;

	*out = NULL;
	if (json_fields_optional(json, &id))
		*out = id == UNKNOWN ? context->current_schema :
				       table_context_schema(context, id);
	return *out ? 0 :
		      error_damaged(err,
				    "the snapshot's schema %.*s is not in the "
				    "table's metadata",
				    SPAN_ARG(json));
}

void snapshot_put_name(struct buffer *out, const struct snapshot *snapshot)
{
	char text[DIGITS_MAX];
	char *end = calendar_write_instant(text, snapshot->timestamp_ms);

	/* Colons trouble rsync, tar and scp. They stand before MM and SS. */
	end[-11] = end[-8] = '-';
	*end++ = '_';
	buffer_put(out, span_between(text, end));
	buffer_put_number(out, snapshot->id);
}

struct snapshot *snapshot_ref(const struct snapshot *snapshot)
{
	struct snapshot *shared = (struct snapshot *)snapshot;

	if (shared)
		refcount_take(&shared->refs);
	return shared;
}

void snapshot_unref(struct snapshot *snapshot)
{
	if (!snapshot || !refcount_drop(&snapshot->refs))
		return;
	if (snapshot->in_slab)
		slab_free(snapshot);
	else
		free(snapshot);
}
