#include "model/table/history.h"

#include <pthread.h>

#include "model/base/refcount.h"

struct history {
	uint64_t era;
	pthread_mutex_t lock; /* guards the rest */
	struct snapshot_index *index;
	bool has_told_schemas;
};

static uint32_t *probe(const struct snapshot_index *index, int128_t id)
{
	for (size_t i = hash_number((uint64_t)id);; i++) {
		uint32_t *slot = &index->slots[i & (index->slot_count - 1)];

		if (!*slot || index->items[*slot - 1]->id == id)
			return slot;
	}
}

int snapshot_index_new(struct snapshot_index **out, struct snapshot **items,
		       size_t count, int64_t last_updated_ms, struct error *err)
{
	struct snapshot_index *index = *out = malloc(sizeof(*index));

	if (!index)
		return error_memory(err);
	*index = (struct snapshot_index){ .refs = 1,
					  .items = items,
					  .count = count,
					  .last_updated_ms = last_updated_ms,
					  .slot_count = 4 };
	while (index->slot_count <= count + count / 2)
		index->slot_count *= 2;
	index->slots = calloc(index->slot_count, sizeof(*index->slots));
	if (!index->slots)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		uint32_t *slot = probe(index, items[i]->id);

		if (*slot)
			return error_damaged(err,
					     "two snapshots have the same id");
		*slot = (uint32_t)i + 1;
	}
	return 0;
}

size_t snapshot_index_find(const struct snapshot_index *index, int128_t id)
{
	return id == NO_SNAPSHOT ? SIZE_MAX : (size_t)*probe(index, id) - 1;
}

static struct snapshot_index *index_ref(struct snapshot_index *index)
{
	refcount_take(&index->refs);
	return index;
}

void snapshot_index_unref(struct snapshot_index *index)
{
	if (!index || !refcount_drop(&index->refs))
		return;
	for (size_t i = 0; i < index->count; i++)
		snapshot_unref(index->items[i]);
	free(index->items);
	free(index->slots);
	free(index);
}

static bool has_lost_any(const struct snapshot_index *now,
			 const struct snapshot_index *before)
{
	for (size_t i = 0; i < before->count; i++)
		if (snapshot_index_find(now, before->items[i]->id) == SIZE_MAX)
			return true;
	return false;
}

int history_new(struct history **out, struct snapshot_index *index,
		struct history *previous, struct error *err)
{
	struct history *history = *out = malloc(sizeof(*history));

	if (!history)
		return error_memory(err);
	*history = (struct history){ .lock = PTHREAD_MUTEX_INITIALIZER,
				     .index = index_ref(index) };
	if (!previous)
		return 0;
	pthread_mutex_lock(&previous->lock);
	history->has_told_schemas = previous->has_told_schemas;
	history->era = previous->era + (previous->has_told_schemas &&
					has_lost_any(index, previous->index));
	pthread_mutex_unlock(&previous->lock);
	return 0;
}

void history_free(struct history *history)
{
	if (history)
		snapshot_index_unref(history->index);
	free(history);
}

void history_follow(struct history *history, struct snapshot_index *index)
{
	struct snapshot_index *older = NULL;

	pthread_mutex_lock(&history->lock);
	/* The search for the current version loads older ones too. */
	if (index->last_updated_ms >= history->index->last_updated_ms ||
	    !has_lost_any(index, history->index)) {
		older = history->index;
		history->index = index_ref(index);
	}
	pthread_mutex_unlock(&history->lock);
	snapshot_index_unref(older);
}

uint64_t history_era(const struct history *history)
{
	return history->era;
}

static struct snapshot *find(const struct history *history, int128_t id)
{
	size_t at = snapshot_index_find(history->index, id);

	return at == SIZE_MAX ? NULL : history->index->items[at];
}

struct snapshot *history_snapshot(struct history *history, int128_t id)
{
	struct snapshot *snapshot;

	pthread_mutex_lock(&history->lock);
	snapshot = snapshot_ref(find(history, id));
	pthread_mutex_unlock(&history->lock);
	return snapshot;
}

int64_t history_schema_id(struct history *history, int128_t snapshot_id)
{
	const struct snapshot *snapshot;
	int64_t id;

	pthread_mutex_lock(&history->lock);
	history->has_told_schemas = true;
	snapshot = find(history, snapshot_id);
	id = snapshot ? snapshot_details(snapshot).schema_id : UNKNOWN;
	pthread_mutex_unlock(&history->lock);
	return id;
}
