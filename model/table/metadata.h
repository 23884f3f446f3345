/*
 * One version of a table: containers of pointers to shared nodes. Immutable
 * once its source has handed it over. metadata_load() is in source.h.
 */
#pragma once

#include "model/table/snapshot.h"

struct log_entry {
	int64_t timestamp_ms;
	int128_t snapshot_id;
};

struct ref {
	struct span name;
	bool is_branch;
	int128_t snapshot_id;
	int64_t max_ref_age_ms; /* each may be UNKNOWN */
	int64_t min_snapshots_to_keep;
	int64_t max_snapshot_age_ms;
};

#define METADATA_ABSENT SIZE_MAX

struct metadata {
	atomic_uint refs;
	struct digest identity; /* no other version in this process has it */
	struct table_context *context;

	const char *file; /* where it was read from, normalised */
	const char *reason;
	VECTOR(const char *) warnings;
	bool in_place;	/* found in a folder, not named by a catalog */
	bool pinned;	/* SOURCE names this very file */
	bool ambiguous; /* another file could be the current one */
	/* What of the table its catalog has left out of this; mostly NULL. */
	const char *omission;

	const char *uuid;	 /* "" if there is none */
	const char *location;	 /* as recorded */
	int64_t last_updated_ms; /* or UNKNOWN */
	struct properties properties;
	bool has_unsigned_ids;
	const struct snapshot *current;	     /* or NULL */
	VECTOR(struct snapshot *) snapshots; /* as recorded */
	VECTOR(struct log_entry) log;
	VECTOR(struct ref) named_refs; /* by name; has main if `current` does */

	struct buffer rest; /* a JSON object of all the other members */
	struct snapshot_index *index; /* once made, it owns `snapshots` */
	struct arena arena;
};

/* A place in `snapshots`, or METADATA_ABSENT. */
size_t metadata_index(const struct metadata *metadata, int128_t snapshot_id);

/* Each is NULL if the table does not have it, or no longer. */
const struct snapshot *metadata_snapshot(const struct metadata *metadata,
					 int128_t id);
const struct snapshot *metadata_parent(const struct metadata *metadata,
				       const struct snapshot *snapshot);

/* A top-level member's JSON, other than the snapshots and their log. */
struct span metadata_member(const struct metadata *metadata, const char *key);

struct snapshot_list {
	const struct snapshot **items;
	size_t count;
	size_t capacity;
};

/* Each fills a zeroed list, oldest first, that vector_release() ends. */
MUST_CHECK int metadata_by_age(const struct metadata *metadata,
			       struct snapshot_list *out, struct error *err);
/* `head`, which may be NULL, and its retained ancestors. */
MUST_CHECK int metadata_ancestry(const struct metadata *metadata,
				 const struct snapshot *head,
				 struct snapshot_list *out, struct error *err);

/* Where two ancestries part. */
struct fork {
	const struct snapshot *point; /* NULL if they share no retained one */
	size_t first_ahead, second_ahead; /* the commits that each has since */
};

/* Either snapshot may be NULL. */
MUST_CHECK int metadata_fork(const struct metadata *metadata,
			     const struct snapshot *first,
			     const struct snapshot *second, struct fork *out,
			     struct error *err);

/* For the source, before it hands the version over. */
MUST_CHECK int metadata_warn(struct metadata *metadata, const char *warning,
			     struct error *err);

/* For the loader: sets `index` and `has_unsigned_ids`. */
MUST_CHECK int metadata_build_index(struct metadata *metadata,
				    struct error *err);

/* Both accept NULL. */
struct metadata *metadata_ref(const struct metadata *metadata);
void metadata_unref(struct metadata *metadata);
DEFINE_RELEASE(metadata_release, struct metadata, metadata_unref)
