#include "model/scan/key_join.h"

#include "model/base/digest_table.h"
#include "model/base/parallel.h"

#define BYTES_PER_KEY 64
/* Fewer records are joined sooner than a thread starts. */
#define WORTH_THREADS 8192

struct joiner {
	const struct key_join *join;
	pthread_mutex_t lock; /* guards the rest, and the files' erasures */
	/* By file and lifetime: a place among the file's erasures, plus one. */
	struct digest_table erasures;
};

/* One delete file's mention of a key. Those of one key are a run, by age. */
struct mention {
	uint32_t item;
	uint32_t next; /* the first later one that lives when this does not */
};

/* A row that is dead for a lifetime. */
struct hit {
	uint32_t file, row;
	struct lifetime life;
};

/* One go over a bucket, for one slice of its digests. */
struct pass {
	struct joiner *joiner;
	uint64_t slice, slices;
	/* A value is where its run starts, above how long the run is. */
	struct digest_table runs;
	struct mention *mentions;
	VECTOR(struct hit) hits; /* gathered, to take the lock once for many */
};

static void pass_release(struct pass *pass)
{
	digest_table_release(&pass->runs);
	free(pass->mentions);
	vector_release(&pass->hits);
}

static uint32_t run_start(const struct digest_slot *slot)
{
	return (uint32_t)(slot->value >> 32);
}

static uint32_t run_end(const struct digest_slot *slot)
{
	return run_start(slot) + (uint32_t)slot->value;
}

static const struct delete_item *item_at(const struct pass *pass, uint32_t at)
{
	return &pass->joiner->join->index->items.items[pass->mentions[at].item];
}

static int count_keys(void *context, const struct spool_record *records,
		      size_t count, struct error *err)
{
	struct pass *pass = context;

	TRY(digest_table_reserve(&pass->runs, count, err));
	for (size_t i = 0; i < count; i++)
		if (spool_slice(&records[i], pass->slices) == pass->slice)
			digest_table_claim(&pass->runs, records[i].digest)
				->value++;
	return 0;
}

/* Each run starts at its end, and place_keys() fills it backwards. */
static int lay_out_runs(struct pass *pass, struct error *err)
{
	uint64_t total = 0;

	for (size_t i = 0; i < pass->runs.slot_count; i++) {
		struct digest_slot *slot = &pass->runs.slots[i];

		total += slot->value;
		if (slot->value)
			slot->value |= total << 32;
	}
	if (total > UINT32_MAX)
		return error_limit(err, "the number of deletes of one key",
				   UINT32_MAX);
	pass->mentions = calloc(total + 1, sizeof(*pass->mentions));
	return pass->mentions ? 0 : error_memory(err);
}

static int place_keys(void *context, const struct spool_record *records,
		      size_t count, struct error *err)
{
	struct pass *pass = context;

	(void)err;
	for (size_t i = 0; i < count; i++) {
		struct digest_slot *slot;

		if (spool_slice(&records[i], pass->slices) != pass->slice)
			continue;
		slot = digest_table_probe(&pass->runs, records[i].digest);
		slot->value -= UINT64_C(1) << 32;
		pass->mentions[run_start(slot)].item = records[i].task;
	}
	return 0;
}

static int compare_mentions(const void *a, const void *b)
{
	return COMPARE(((const struct mention *)a)->item,
		       ((const struct mention *)b)->item);
}

static bool lies_within(struct lifetime inner, struct lifetime outer)
{
	return inner.born >= outer.born && inner.died <= outer.died;
}

static void link_run(struct pass *pass, uint32_t start, uint32_t end)
{
	struct mention *mentions = pass->mentions;

	if (end - start > 1)
		qsort(mentions + start, end - start, sizeof(*mentions),
		      compare_mentions);
	for (uint32_t at = end; at-- > start;) {
		uint32_t next = at + 1;

		while (next < end && lies_within(item_at(pass, next)->life,
						 item_at(pass, at)->life))
			next = mentions[next].next;
		mentions[at].next = next;
	}
}

static int erase_locked(struct joiner *joiner, struct hit hit,
			struct error *err)
{
	struct followed_file *file = &joiner->join->files[hit.file];
	uint64_t packed = (uint64_t)hit.life.born << 32 | hit.life.died;
	/* Distinct for every file and lifetime, and well mixed in `low`. */
	const struct digest key = { hash_number(packed) ^ hit.file, packed };
	struct digest_slot *slot;

	TRY(digest_table_reserve(&joiner->erasures, 1, err));
	slot = digest_table_claim(&joiner->erasures, key);
	if (!slot->value) {
		TRY(vector_add(&file->erasures, err,
			       (struct erasure){ hit.life, ERASED_BY_KEY }));
		slot->value = file->erasures.count;
	}
	return bitmap_add_row(&file->erasures.items[slot->value - 1].rows,
			      hit.row, err);
}

static int erase_hits(struct pass *pass, struct error *err)
{
	int rc = 0;

	pthread_mutex_lock(&pass->joiner->lock);
	for (size_t i = 0; rc == 0 && i < pass->hits.count; i++)
		rc = erase_locked(pass->joiner, pass->hits.items[i], err);
	pthread_mutex_unlock(&pass->joiner->lock);
	pass->hits.count = 0;
	return rc;
}

static int add_hits(struct pass *pass, const struct spool_record *row,
		    const struct digest_slot *run, struct error *err)
{
	const struct followed_file *file =
		&pass->joiner->join->files[row->task];
	uint32_t low = run_start(run), high = run_end(run);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (item_at(pass, middle)->entry->sequence_number <=
		    file->entry->sequence_number)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < run_end(run); low = pass->mentions[low].next)
		TRY(vector_add(&pass->hits, err,
			       (struct hit){ row->task, row->row,
					     item_at(pass, low)->life }));
	return 0;
}

static int try_rows(void *context, const struct spool_record *records,
		    size_t count, struct error *err)
{
	struct pass *pass = context;

	for (size_t i = 0; i < count; i++) {
		const struct digest_slot *run =
			digest_table_probe(&pass->runs, records[i].digest);

		if (run->value)
			TRY(add_hits(pass, &records[i], run, err));
	}
	return erase_hits(pass, err);
}

static int join_slice(struct pass *pass, size_t bucket, struct error *err)
{
	const struct key_join *join = pass->joiner->join;

	TRY(spool_read(join->keys, bucket, count_keys, pass, err));
	TRY(lay_out_runs(pass, err));
	TRY(spool_read(join->keys, bucket, place_keys, pass, err));
	for (size_t i = 0; i < pass->runs.slot_count; i++)
		link_run(pass, run_start(&pass->runs.slots[i]),
			 run_end(&pass->runs.slots[i]));
	return spool_read(join->rows, bucket, try_rows, pass, err);
}

static int join_bucket(void *context, size_t bucket, struct error *err)
{
	struct joiner *joiner = context;
	const struct key_join *join = joiner->join;
	uint64_t keys = join->keys->buckets[bucket].count, slices = 1;
	size_t room = MAX(join->memory_bytes / join->threads, 256 * KIB);

	if (!keys || !join->rows->buckets[bucket].count)
		return 0;
	while (keys / slices * BYTES_PER_KEY > room)
		slices *= 2;
	for (uint64_t slice = 0; slice < slices; slice++) {
		SCOPED(pass_release)
		struct pass pass = { joiner, slice, slices };

		TRY(join_slice(&pass, bucket, err));
	}
	return 0;
}

int key_join_run(const struct key_join *join, struct error *err)
{
	struct joiner joiner = { join, PTHREAD_MUTEX_INITIALIZER };
	uint64_t records = spool_count(join->keys) + spool_count(join->rows);
	int rc = parallel_for(SPOOL_BUCKETS,
			      records > WORTH_THREADS ? join->threads : 1,
			      join_bucket, &joiner, err);

	digest_table_release(&joiner.erasures);
	return rc;
}
