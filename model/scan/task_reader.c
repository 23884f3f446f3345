#include "model/scan/task_reader.h"

#include "model/base/stats.h"

/* What is known of a row. */
enum {
	DELETED = 1,
	DELETED_BY_OTHER = 2,
	LISTED = 4
};

static int want_key_columns(struct sieve *sieve,
			    const struct equality_table *table,
			    struct error *err)
{
	for (size_t i = 0; i < table->key.count; i++) {
		if (field_find(&sieve->wanted, table->key.ids[i]))
			continue;
		for (size_t k = sieve->columns.count;
		     k < sieve->wanted.child_count; k++)
			TRY(vector_add(&sieve->columns, err,
				       sieve->wanted.children[k]));
		TRY(vector_add(&sieve->columns, err,
			       table->columns.children[i]));
		sieve->wanted.children = sieve->columns.items;
		sieve->wanted.child_count = sieve->columns.count;
	}
	return 0;
}

static int load_deletes(struct sieve *sieve, const struct scan *scan,
			const struct delete_index *index,
			struct sieve_deletes *out, struct error *err)
{
	SCOPED(delete_match_release) struct delete_match match = { 0 };

	TRY(delete_index_match(index, sieve->task->entry, &match, err));
	if (match.positions.count)
		TRY(positions_deleted(&out->positions, scan->layout, &match,
				      sieve->task->entry, &out->sources, err));
	for (size_t i = 0; i < match.equalities.count; i++) {
		TRY(vector_add(&out->equalities, err, NULL));
		TRY(equality_table_get(scan->layout, scan->schema,
				       &match.equalities.items[i],
				       &out->equalities.items[i], err));
		TRY(want_key_columns(sieve, out->equalities.items[i], err));
	}
	return 0;
}

int sieve_open(struct sieve *sieve, const struct scan *scan,
	       const struct scan_task *task, struct error *err)
{
	sieve->task = task;
	sieve->wanted = scan->columns;
	TRY(load_deletes(sieve, scan, task->live_under, &sieve->live_under,
			 err));
	TRY(load_deletes(sieve, scan, task->dead_under, &sieve->dead_under,
			 err));
	TRY(datafile_open(&sieve->file, scan->layout, task->entry,
			  &sieve->wanted, err));
	if (task->entry->content != CONTENT_DATA)
		stats_add(COUNT_DELETE_FILES_SCANNED, 1);
	else
		stats_add(task->revisit ? COUNT_DATA_FILES_REVISITED :
					  COUNT_DATA_FILES_SCANNED,
			  1);
	return 0;
}

static roaring_uint32_iterator_t seek(const roaring_bitmap_t *bitmap,
				      uint64_t row)
{
	roaring_uint32_iterator_t at;

	roaring_init_iterator(bitmap, &at);
	if (at.has_value && at.current_value < row)
		roaring_move_uint32_iterator_equalorlarger(&at, (uint32_t)row);
	return at;
}

bool sieve_may_keep(const struct sieve *sieve, uint64_t begin, uint64_t end)
{
	roaring_uint32_iterator_t at;

	if (begin >= end || !sieve->task->only)
		return begin < end;
	at = seek(sieve->task->only, begin);
	return at.has_value && at.current_value < end;
}

static void mark_positions(const roaring_bitmap_t *bitmap, uint64_t first_row,
			   size_t count, uint8_t mark, uint8_t *marks)
{
	if (!bitmap)
		return;
	for (roaring_uint32_iterator_t at = seek(bitmap, first_row);
	     at.has_value && at.current_value - first_row < count;
	     roaring_advance_uint32_iterator(&at))
		marks[at.current_value - first_row] |= mark;
}

static int mark_deleted(const struct sieve *sieve,
			const struct sieve_deletes *deletes,
			const struct row_set *all, uint64_t first_row,
			uint8_t mark, struct sieve_scratch *scratch,
			struct error *err)
{
	uint8_t *marks = buffer_items(&scratch->marks);

	mark_positions(deletes->positions, first_row, all->count, mark, marks);
	for (size_t k = 0; k < deletes->equalities.count; k++) {
		const struct equality_table *table =
			deletes->equalities.items[k];
		const struct digest *keys;

		TRY(row_digest(all, table->key, &scratch->digests, err));
		keys = buffer_items(&scratch->digests);
		for (size_t i = 0; i < all->count; i++)
			if (equality_table_deletes(
				    table, keys[i],
				    sieve->task->entry->sequence_number))
				marks[i] |= mark;
	}
	return 0;
}

int sieve_select(const struct sieve *sieve, const struct column *batch,
		 uint64_t first_row, size_t skip, struct sieve_scratch *scratch,
		 struct row_set *out, struct error *err)
{
	const struct scan_task *task = sieve->task;
	uint8_t wanted = (task->dead_under ? DELETED_BY_OTHER : 0) |
			 (task->only ? LISTED : 0);
	uint8_t *marks = buffer_resize(&scratch->marks, batch->count);
	uint32_t *slots;

	TRY(buffer_check(&scratch->marks, err));
	TRY(row_set_of_all(out, &sieve->file.projection, batch, &scratch->slots,
			   err));
	if (!skip && !wanted && !sieve->live_under.positions &&
	    !sieve->live_under.equalities.count)
		return 0;
	memset(marks, 0, batch->count);
	mark_positions(task->only, first_row, batch->count, LISTED, marks);
	TRY(mark_deleted(sieve, &sieve->live_under, out, first_row, DELETED,
			 scratch, err));
	TRY(mark_deleted(sieve, &sieve->dead_under, out, first_row,
			 DELETED_BY_OTHER, scratch, err));

	slots = buffer_items(&scratch->slots);
	out->count = 0;
	for (size_t i = skip; i < batch->count; i++) {
		slots[out->count] = (uint32_t)i;
		out->count += marks[i] == wanted;
	}
	return 0;
}

static void release_deletes(struct sieve_deletes *deletes)
{
	bitmap_free(deletes->positions);
	memo_holds_release(&deletes->sources);
	for (size_t i = 0; i < deletes->equalities.count; i++)
		memo_drop(deletes->equalities.items[i]);
	vector_release(&deletes->equalities);
}

void sieve_release(struct sieve *sieve)
{
	datafile_release(&sieve->file);
	release_deletes(&sieve->live_under);
	release_deletes(&sieve->dead_under);
	vector_release(&sieve->columns);
}

void sieve_scratch_release(struct sieve_scratch *scratch)
{
	buffer_release(&scratch->slots);
	buffer_release(&scratch->digests);
	buffer_release(&scratch->marks);
}
