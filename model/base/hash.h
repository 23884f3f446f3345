/* 128-bit digests: wide enough to stand for the thing they were made from. */
#pragma once

#include "model/base/span.h"

struct digest {
	uint64_t low;
	uint64_t high;
};

uint64_t hash_span(struct span s);
struct digest digest_of(struct span s);

/* Each folds one more part into `d`. Order matters, and so do boundaries. */
void digest_add(struct digest *d, struct digest part);
void digest_add_span(struct digest *d, struct span part);
void digest_add_text(struct digest *d, const char *part);
void digest_add_number(struct digest *d, int128_t part);

/* Folds in a member of a set, where order does not matter. */
static inline void digest_sum(struct digest *d, struct digest member)
{
	d->low += member.low;
	d->high += member.high;
}

static inline bool digest_equal(struct digest a, struct digest b)
{
	return a.low == b.low && a.high == b.high;
}

static inline struct span digest_span(const struct digest *d)
{
	return (struct span){ (const char *)d, sizeof(*d) };
}

/* Spreads a number over all 64 bits. */
static inline uint64_t hash_number(uint64_t number)
{
	uint128_t product =
		(uint128_t)(number ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}
