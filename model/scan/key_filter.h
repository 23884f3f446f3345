/* A Bloom filter of digests. All zeros is one that lets everything through. */
#pragma once

#include "model/scan/spool.h"

struct key_filter {
	uint64_t *words;
	size_t word_count; /* a power of two */
};

/* Three bits of one word, so that a test costs one fetch from memory. */
static inline uint64_t key_filter_bits(struct digest key)
{
	return UINT64_C(1) << (key.high >> 58) |
	       UINT64_C(1) << (key.high >> 52 & 63) |
	       UINT64_C(1) << (key.high >> 46 & 63);
}

static inline bool key_filter_may_have(const struct key_filter *filter,
				       struct digest key)
{
	return !filter->words ||
	       !(key_filter_bits(key) &
		 ~filter->words[key.low & (filter->word_count - 1)]);
}

/* Replaces the filter by one of all the digests in a spool. */
MUST_CHECK int key_filter_build(struct key_filter *filter,
				const struct spool *spool, size_t max_bytes,
				struct error *err);

void key_filter_release(struct key_filter *filter);
