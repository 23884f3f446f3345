/*
 * A sum with no rounding, so that neither the order of its terms nor taking
 * some out again changes it. It is a whole number of units: 1 for integers, and
 * for reals the least double. One sum takes only one of the two kinds.
 */
#pragma once

#include "model/base/arena.h"
#include "model/base/buffer.h"

/* Room for the 2,098 bits of a double's range, and for 2^64 such terms. */
#define EXACT_SUM_LIMBS 69

/*
 * Starts zeroed. Each limb stands for 32 bits but has 64, so carrying can wait
 * for 2^30 integers or reals. Adding a short sum carries.
 */
struct exact_sum {
	int64_t limbs[EXACT_SUM_LIMBS];
};

/* Only the limbs that are in use, for keeping many sums. Starts zeroed. */
struct short_sum {
	int64_t *limbs;
	uint32_t first, count;
};

void exact_sum_add_integer(struct exact_sum *sum, int128_t term);
/* `term` is finite. */
void exact_sum_add_real(struct exact_sum *sum, double term);
void exact_sum_add_short(struct exact_sum *sum, struct short_sum term);

/* The result borrows the sum's limbs. */
struct short_sum exact_sum_shorten(struct exact_sum *sum);

/* Adds `sign` times `term`. More limbs come from the arena as it needs them. */
MUST_CHECK int short_sum_add(struct short_sum *sum, struct short_sum term,
			     int sign, struct arena *arena, struct error *err);

/* A sum of reals, rounded once to the nearest double. */
double exact_sum_real(struct exact_sum sum);

/* Appends a sum of integers, with `scale` of its digits after the point. */
void exact_sum_put_decimal(struct buffer *out, struct exact_sum sum,
			   unsigned scale);
