#include "model/table/metadata.h"

#include "model/base/refcount.h"
#include "model/base/stats.h"
#include "model/table/history.h"

int metadata_build_index(struct metadata *metadata, struct error *err)
{
	for (size_t i = 0; i < metadata->snapshots.count; i++)
		metadata->has_unsigned_ids |=
			metadata->snapshots.items[i]->id > INT64_MAX;
	return snapshot_index_new(&metadata->index, metadata->snapshots.items,
				  metadata->snapshots.count,
				  metadata->last_updated_ms, err);
}

size_t metadata_index(const struct metadata *metadata, int128_t snapshot_id)
{
	return snapshot_index_find(metadata->index, snapshot_id);
}

const struct snapshot *metadata_snapshot(const struct metadata *metadata,
					 int128_t id)
{
	size_t index = metadata_index(metadata, id);

	return index == METADATA_ABSENT ? NULL :
					  metadata->snapshots.items[index];
}

const struct snapshot *metadata_parent(const struct metadata *metadata,
				       const struct snapshot *snapshot)
{
	return metadata_snapshot(metadata, snapshot->parent_id);
}

struct span metadata_member(const struct metadata *metadata, const char *key)
{
	return jscan_get(buffer_span(&metadata->rest), key);
}

static int compare_ages(const void *a, const void *b, void *metadata)
{
	const struct snapshot *const *x = a, *const *y = b;

	if ((*x)->timestamp_ms != (*y)->timestamp_ms)
		return COMPARE((*x)->timestamp_ms, (*y)->timestamp_ms);
	return COMPARE(metadata_index(metadata, (*x)->id),
		       metadata_index(metadata, (*y)->id));
}

int metadata_by_age(const struct metadata *metadata, struct snapshot_list *out,
		    struct error *err)
{
	for (size_t i = 0; i < metadata->snapshots.count; i++)
		TRY(vector_add(out, err, metadata->snapshots.items[i]));
	if (out->count)
		qsort_r(out->items, out->count, sizeof(*out->items),
			compare_ages, (void *)metadata);
	return 0;
}

int metadata_ancestry(const struct metadata *metadata,
		      const struct snapshot *head, struct snapshot_list *out,
		      struct error *err)
{
	for (; head; head = metadata_parent(metadata, head)) {
		if (out->count > metadata->snapshots.count)
			return error_damaged(
				err, "%s: a snapshot is its own ancestor",
				metadata->file);
		TRY(vector_add(out, err, head));
	}
	for (size_t i = 0; i < out->count / 2; i++) {
		head = out->items[i];
		out->items[i] = out->items[out->count - 1 - i];
		out->items[out->count - 1 - i] = head;
	}
	return 0;
}

int metadata_fork(const struct metadata *metadata, const struct snapshot *first,
		  const struct snapshot *second, struct fork *out,
		  struct error *err)
{
	SCOPED(vector_release) struct snapshot_list one = { 0 };
	SCOPED(vector_release) struct snapshot_list other = { 0 };
	size_t shared = 0;

	/* A commit and its parent are the usual pair, and need no walk. */
	if (second && second->parent_id == (first ? first->id : NO_SNAPSHOT)) {
		*out = (struct fork){ .point = first, .second_ahead = 1 };
		return 0;
	}
	TRY(metadata_ancestry(metadata, first, &one, err));
	TRY(metadata_ancestry(metadata, second, &other, err));
	while (shared < MIN(one.count, other.count) &&
	       one.items[shared]->id == other.items[shared]->id)
		shared++;
	*out = (struct fork){ shared ? one.items[shared - 1] : NULL,
			      one.count - shared, other.count - shared };
	return 0;
}

int metadata_warn(struct metadata *metadata, const char *warning,
		  struct error *err)
{
	const char *copy = arena_copy(&metadata->arena, span_of(warning));

	return copy ? vector_add(&metadata->warnings, err, copy) :
		      error_memory(err);
}

struct metadata *metadata_ref(const struct metadata *metadata)
{
	struct metadata *shared = (struct metadata *)metadata;

	if (shared)
		refcount_take(&shared->refs);
	return shared;
}

void metadata_unref(struct metadata *metadata)
{
	if (!metadata || !refcount_drop(&metadata->refs))
		return;
	if (!metadata->index) {
		for (size_t i = 0; i < metadata->snapshots.count; i++)
			snapshot_unref(metadata->snapshots.items[i]);
		vector_release(&metadata->snapshots);
	}
	snapshot_index_unref(metadata->index);
	vector_release(&metadata->log);
	vector_release(&metadata->named_refs);
	vector_release(&metadata->warnings);
	properties_release(&metadata->properties);
	buffer_release(&metadata->rest);
	table_context_unref(metadata->context);
	arena_release(&metadata->arena);
	free(metadata);
	stats_add(COUNT_TABLE_VERSIONS, -1);
}
