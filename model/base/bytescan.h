/*
 * Finding the next byte that needs attention, 16 at a time. The compiler's
 * vector types become SSE2 or NEON, which every 64-bit machine has.
 */
#pragma once

#include "model/base/span.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef signed char bytes16 __attribute__((vector_size(16)));

/* The index of the first lane that is set, or 16. */
static inline size_t bytescan_first(bytes16 hits)
{
#ifdef __SSE2__
	return (size_t)__builtin_ctz(
		(unsigned)_mm_movemask_epi8((__m128i)hits) | 1U << 16);
#else
	uint64_t halves[2];

	memcpy(halves, &hits, sizeof(halves));
	if (halves[0])
		return (size_t)__builtin_ctzll(halves[0]) / 8;
	return halves[1] ? 8 + (size_t)__builtin_ctzll(halves[1]) / 8 : 16;
#endif
}

/* The offset of the first byte that `test` marks, or `s.len`. */
static inline size_t bytescan(struct span s, bytes16 (*test)(bytes16))
{
	bytes16 block = { 0 };
	size_t at = 0, first;

	for (; s.len - at >= sizeof(block); at += sizeof(block)) {
		memcpy(&block, s.data + at, sizeof(block));
		first = bytescan_first(test(block));
		if (first < sizeof(block))
			return at + first;
	}
	if (at) { /* the last block overlaps bytes that were found clean */
		at = s.len - sizeof(block);
		memcpy(&block, s.data + at, sizeof(block));
	} else if (s.len) {
		memcpy(&block, s.data, s.len);
	}
	first = at + bytescan_first(test(block));
	return MIN(first, s.len);
}

/* Lanes are signed, so "below a space" takes in all that is not ASCII. */
static inline bytes16 bytescan_test_json(bytes16 b)
{
	return (b < ' ') | (b == '"') | (b == '\\') | (b == 0x7f);
}

static inline bytes16 bytescan_test_csv(bytes16 b)
{
	return (b == ',') | (b == '"') | (b == '\n') | (b == '\r');
}

static inline size_t bytescan_json(struct span s)
{
	return bytescan(s, bytescan_test_json);
}

static inline size_t bytescan_csv(struct span s)
{
	return bytescan(s, bytescan_test_csv);
}
