/*
 * The snapshots of a table, by id.
 *
 * A context outlives commits, so it cannot hold a version. Yet reading one
 * snapshot now and then needs another: the one that added a file, or the
 * parent. So a context has a history, which follows the newest version that
 * shares the context.
 */
#pragma once

#include "model/table/snapshot.h"

/* One version's snapshots. Immutable. */
struct snapshot_index {
	atomic_uint refs;
	struct snapshot **items; /* as recorded */
	size_t count;
	int64_t last_updated_ms; /* of the version */
	uint32_t *slots;	 /* each a place in `items`, plus one */
	size_t slot_count;
};

/*
 * Takes over the array and its references once *out is set, which it may be
 * after a failure too.
 */
MUST_CHECK int snapshot_index_new(struct snapshot_index **out,
				  struct snapshot **items, size_t count,
				  int64_t last_updated_ms, struct error *err);

/* A place in `items`, or SIZE_MAX. */
size_t snapshot_index_find(const struct snapshot_index *index, int128_t id);

/* Accepts NULL. */
void snapshot_index_unref(struct snapshot_index *index);

/* Safe from any thread. */
struct history;

/* `previous` is that of the table's last context, or NULL. */
MUST_CHECK int history_new(struct history **out, struct snapshot_index *index,
			   struct history *previous, struct error *err);
void history_free(struct history *history);

/* For a later version that shares the context. */
void history_follow(struct history *history, struct snapshot_index *index);

/*
 * Changes when an expiry has taken away what history_schema_id() may have
 * told, and so belongs in the identity of whatever depends on that. It never
 * changes for a table of which that was never asked.
 */
uint64_t history_era(const struct history *history);

/* A reference, or NULL if the snapshot has expired. */
struct snapshot *history_snapshot(struct history *history, int128_t id);

/* The schema that a snapshot was written under, or UNKNOWN. */
int64_t history_schema_id(struct history *history, int128_t snapshot_id);
