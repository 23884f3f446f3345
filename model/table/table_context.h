/*
 * All that it takes to read a snapshot: the table's schemas, specs, name
 * mapping and whereabouts. Immutable. Most commits change none of it, so
 * versions share one, and what is derived from a snapshot outlives them.
 */
#pragma once

#include "model/table/locator.h"
#include "model/table/partition.h"
#include "model/table/schema.h"

struct table_context {
	atomic_uint refs;
	/* Changes when the table is dropped and made again. In every key. */
	struct digest incarnation;
	/* That and its root, for what is known by recorded locations. */
	struct digest place;
	struct digest identity; /* of all that follows, too */

	struct file_io io;
	struct locator locator;
	bool is_remote;
	size_t threads;	       /* to spend on the table's small files */
	bool has_unsigned_ids; /* snapshot ids above INT64_MAX */
	int format_version;
	VECTOR(struct schema *) schemas; /* by ascending id */
	const struct schema *current_schema;
	VECTOR(struct partition_type) specs;
	int32_t default_spec_id;
	/* Changes when a promotion may have respelled partitions' names. */
	int64_t partition_spelling;

	const struct field *mapping; /* NULL if absent or broken */
	const char *mapping_problem;
	/* Of all that decides which field a column without an id is. */
	struct digest mapping_identity;
	struct history *history; /* the one part that changes: see history.h */
	struct arena arena;
};

/* The members of a metadata file that a context is made from. */
struct table_context_input {
	const struct metadata_origin *origin;
	struct digest incarnation;
	bool has_unsigned_ids;
	int format_version;
	struct snapshot_index *snapshots;
	struct locator_clues clues;
	const char *mapping; /* JSON, or NULL */
	/* Validated JSON; the singular ones are v1's. */
	struct span schemas, schema, current_schema_id;
	struct span specs, spec, default_spec_id;
};

/* Gives `previous` again if nothing has changed; else shares what has not. */
MUST_CHECK int table_context_load(struct table_context **out,
				  const struct table_context_input *input,
				  struct table_context *previous,
				  struct error *err);

/* Each is NULL if there is no such id. */
const struct schema *table_context_schema(const struct table_context *context,
					  int64_t id);
const struct partition_type *
table_context_spec(const struct table_context *context, int64_t id);

/* A column as the newest schema that has it describes it, or NULL. */
const struct schema_column *
table_context_column(const struct table_context *context, int64_t field_id);

static inline struct cache *
table_context_cache(const struct table_context *context)
{
	return context->io.env->derived;
}

/* A snapshot's id from the 64 bits that a manifest has of it. */
static inline int128_t
table_context_snapshot_id(const struct table_context *context, int64_t bits)
{
	return context->has_unsigned_ids && bits < -1 ?
		       (int128_t)(uint64_t)bits :
		       bits;
}

struct table_context *table_context_ref(const struct table_context *context);
void table_context_unref(struct table_context *context);
DEFINE_RELEASE(table_context_release, struct table_context, table_context_unref)
