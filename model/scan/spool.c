#include "model/scan/spool.h"

#include "model/base/budget.h"
#include "model/base/cancel.h"

#define BLOCK_BYTES (SPOOL_BLOCK_RECORDS * sizeof(struct spool_record))

struct spool_block {
	struct spool_record *records; /* NULL if it is in the file */
	uint64_t offset;
};

static int add_block(struct spool *spool, struct spool_bucket *bucket,
		     struct error *err)
{
	struct spool_block *last;

	TRY(vector_add(&bucket->blocks, err, (struct spool_block){ 0 }));
	last = &bucket->blocks.items[bucket->blocks.count - 1];
	if (bucket->count && (spool->held_bytes >= spool->max_bytes ||
			      !budget_left(BUDGET_SPOOLED_BYTES))) {
		const struct span full = { (const char *)last[-1].records,
					   BLOCK_BYTES };

		TRY(spill_add(&spool->file, full, &last[-1].offset, err));
		last->records = last[-1].records;
		last[-1].records = NULL;
		return 0;
	}
	spool->held_bytes +=
		budget_take(BUDGET_SPOOLED_BYTES, BLOCK_BYTES, BLOCK_BYTES);
	last->records = malloc(BLOCK_BYTES);
	return last->records ? 0 : error_memory(err);
}

int spool_add(struct spool *spool, const struct spool_record *records,
	      size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		struct spool_bucket *bucket =
			&spool->buckets[records[i].digest.high % SPOOL_BUCKETS];

		if (bucket->count % SPOOL_BLOCK_RECORDS == 0)
			TRY(add_block(spool, bucket, err));
		bucket->blocks.items[bucket->blocks.count - 1]
			.records[bucket->count++ % SPOOL_BLOCK_RECORDS] =
			records[i];
	}
	return 0;
}

int spool_read(const struct spool *spool, size_t bucket,
	       int (*visit)(void *context, const struct spool_record *records,
			    size_t count, struct error *err),
	       void *context, struct error *err)
{
	const struct spool_bucket *b = &spool->buckets[bucket];
	struct spool_record loaded[SPOOL_BLOCK_RECORDS];

	for (size_t i = 0; i < b->blocks.count; i++) {
		const struct spool_block *block = &b->blocks.items[i];

		TRY(cancel_check(err));
		if (!block->records)
			TRY(spill_read(&spool->file, block->offset, BLOCK_BYTES,
				       loaded, err));
		TRY(visit(context, block->records ? block->records : loaded,
			  MIN(b->count - i * SPOOL_BLOCK_RECORDS,
			      SPOOL_BLOCK_RECORDS),
			  err));
	}
	return 0;
}

void spool_release(struct spool *spool)
{
	budget_give(BUDGET_SPOOLED_BYTES, spool->held_bytes);
	spool->held_bytes = 0;
	for (size_t i = 0; i < SPOOL_BUCKETS; i++) {
		for (size_t k = 0; k < spool->buckets[i].blocks.count; k++)
			free(spool->buckets[i].blocks.items[k].records);
		vector_release(&spool->buckets[i].blocks);
	}
	spill_release(&spool->file);
}
