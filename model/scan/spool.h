/*
 * Records sorted into buckets, held in memory up to a bound and beyond it in an
 * unlinked temporary file. One thread adds; afterwards any may read.
 */
#pragma once

#include "model/base/hash.h"
#include "model/base/vector.h"
#include "model/io/spill.h"

#define SPOOL_BUCKETS 64
#define SPOOL_BLOCK_RECORDS 512

/* A row: what it holds, and where it is. */
struct spool_record {
	struct digest digest;
	uint32_t task;
	uint32_t row;
};

struct spool_bucket {
	VECTOR(struct spool_block) blocks; /* in the order they were filled */
	uint64_t count;
};

/* Set `max_bytes`, and zero the rest. */
struct spool {
	size_t max_bytes;
	struct spool_bucket buckets[SPOOL_BUCKETS];

	size_t held_bytes;
	struct spill file; /* holds nothing in memory */
};

MUST_CHECK int spool_add(struct spool *spool,
			 const struct spool_record *records, size_t count,
			 struct error *err);

static inline uint64_t spool_count(const struct spool *spool)
{
	uint64_t count = 0;

	for (size_t i = 0; i < SPOOL_BUCKETS; i++)
		count += spool->buckets[i].count;
	return count;
}

/* Cuts a bucket that is too large into `slices`, a power of two. */
static inline uint64_t spool_slice(const struct spool_record *record,
				   uint64_t slices)
{
	return record->digest.high / SPOOL_BUCKETS & (slices - 1);
}

/* Gives a bucket's records in the order they were added, a block at a time. */
MUST_CHECK int spool_read(const struct spool *spool, size_t bucket,
			  int (*visit)(void *context,
				       const struct spool_record *records,
				       size_t count, struct error *err),
			  void *context, struct error *err);

void spool_release(struct spool *spool);
