/*
 * A snapshot: immutable, and shared by every version that has it. It keeps its
 * JSON, and all but its place in history is parsed when it is wanted.
 */
#pragma once

#include "model/base/slab.h"
#include "model/table/json_fields.h"
#include "model/table/table_context.h"

/* Ids are 128 bits wide here: tables hold both negative and unsigned ones. */
#define NO_SNAPSHOT (-1)

struct snapshot {
	atomic_uint refs;
	uint32_t json_len;
	bool in_slab;
	int128_t id;
	int128_t parent_id;
	int64_t timestamp_ms;
	char json[];
};

/* Spans of the snapshot's JSON; empty where it has no such member. */
struct snapshot_details {
	int64_t sequence_number; /* 0 in v1 */
	int64_t schema_id;	 /* or UNKNOWN */
	struct span summary, manifest_list, manifests;
};

/* The common members of a summary. Counts are UNKNOWN if not recorded. */
struct snapshot_summary {
	struct span operation; /* JSON strings, or empty */
	struct span engine, engine_version;
	int64_t added_records, deleted_records, total_records;
	int64_t added_data_files, deleted_data_files, total_data_files;
	int64_t added_delete_files, removed_delete_files, total_delete_files;
	int64_t total_position_deletes, total_equality_deletes;
	int64_t added_files_size, removed_files_size, total_files_size;
};

/* A validated object, and members of it. */
struct snapshot_text {
	struct span json, id, parent_id, timestamp_ms;
};

/* `slab` is optional, for when there are thousands to make. */
MUST_CHECK int snapshot_new(struct snapshot **out,
			    const struct snapshot_text *text,
			    struct slab **slab, struct error *err);

/* An absent id is NO_SNAPSHOT. False if it is there but is no 64-bit id. */
bool snapshot_parse_id(struct span json, int128_t *out);

static inline struct span snapshot_json(const struct snapshot *snapshot)
{
	return (struct span){ snapshot->json, snapshot->json_len };
}

struct snapshot_details snapshot_details(const struct snapshot *snapshot);
struct snapshot_summary snapshot_summary(const struct snapshot *snapshot);

/* For cache keys. Accepts NULL, the empty table before a first commit. */
struct digest snapshot_identity(const struct snapshot *snapshot);

/* The schema it was written under; the table's, if it names none. */
MUST_CHECK int snapshot_schema(const struct snapshot *snapshot,
			       const struct table_context *context,
			       const struct schema **out, struct error *err);

/* Such as 2026-12-22T09-00-00.123Z_7830325174933976857. */
void snapshot_put_name(struct buffer *out, const struct snapshot *snapshot);

/* Both accept NULL. */
struct snapshot *snapshot_ref(const struct snapshot *snapshot);
void snapshot_unref(struct snapshot *snapshot);
