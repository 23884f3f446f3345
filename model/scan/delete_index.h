/*
 * Which of a snapshot's delete files apply to a data file, found by a search
 * rather than by trying each. A memo. It reads no delete file.
 */
#pragma once

#include "model/manifest/fileset_cursor.h"

/*
 * The snapshots that have a file, where several in a row are planned together
 * and numbered from 0: from `born` up to, but without, `died`.
 */
struct lifetime {
	uint32_t born, died;
};

#define FOREVER UINT32_MAX

static inline bool lifetime_has(struct lifetime life, uint32_t snapshot)
{
	return life.born <= snapshot && snapshot < life.died;
}

struct delete_item {
	const struct manifest_entry *entry;
	struct entry_origin origin;
	struct lifetime life;
	struct digest scope; /* one data file, one partition, or zero for all */
	struct digest kind;  /* zero, or the set of equality columns */
	/* Of this item and the later ones of its group. */
	struct digest identity;
	size_t left_in_group;
	uint64_t rows;	      /* as recorded */
	uint32_t first_birth; /* the earliest `born` */
	uint32_t last_change; /* the latest `born`, or `died` that comes */
};

/* Delete files of one scope and kind, oldest first, that are read as one. */
struct delete_group {
	const struct delete_item *items;
	size_t count;
	size_t first; /* the oldest that applies to the data file in question */
};

struct delete_index {
	struct memo memo;
	const struct fileset *files;
	VECTOR(struct delete_item) items; /* by scope, kind and age */
	uint64_t keys; /* the recorded rows of all equality delete files */
	/* A vector then stands for older position deletes only in its life. */
	bool spans_snapshots;
};

/* The deletes that apply to one data file. Starts zeroed. */
struct delete_match {
	VECTOR(struct delete_group) positions, equalities;
	bool has_vector;
	/* Each is zero if there are none. */
	struct digest positions_identity, equalities_identity;
};

/* Holds the index, until memo_drop(). `snapshot` may be NULL. */
MUST_CHECK int delete_index_get(const struct table_context *context,
				const struct snapshot *snapshot,
				const struct delete_index **out,
				struct error *err);

/*
 * For an index of the caller's own, which starts zeroed and borrows its
 * entries: add each file, and then sort. It ends with its `items`.
 */
MUST_CHECK int delete_index_add(struct delete_index *index,
				const struct table_context *context,
				const struct fileset_cursor *at,
				struct lifetime life, struct error *err);
void delete_index_sort(struct delete_index *index);

/* Replaces `match`, which borrows from the index. `index` may be NULL. */
MUST_CHECK int delete_index_match(const struct delete_index *index,
				  const struct manifest_entry *data,
				  struct delete_match *match,
				  struct error *err);

/* What a memo of a group's delete files is built from. */
struct delete_source {
	const struct table_context *context;
	const struct schema *schema; /* for equality deletes */
	struct delete_group group;
};

/*
 * As memo_get(), for a memo of at least the files that apply. `kind` builds it
 * from a `struct delete_source`, and `key` covers all of that but the group.
 */
MUST_CHECK int delete_group_get(const struct memo_kind *kind, struct digest key,
				struct delete_source source, const void **out,
				struct error *err);

void delete_match_release(struct delete_match *match);
