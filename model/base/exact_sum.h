/*
 * A sum with no rounding, so that neither the order of its terms nor taking
 * some out again changes it. It is a whole number of units: 1 for integers, and
 * for reals the least double. One sum takes only one of the two kinds.
 */
#pragma once

#include "model/base/buffer.h"

/* Room for the 2,098 bits of a double's range, and for 2^64 such terms. */
#define EXACT_SUM_LIMBS 69

/*
 * Starts zeroed. Each limb stands for 32 bits but has 64, so carrying can wait
 * for exact_sum_carry(), which must come at least once in 2^30 terms.
 */
struct exact_sum {
	int64_t limbs[EXACT_SUM_LIMBS];
};

void exact_sum_add_integer(struct exact_sum *sum, int128_t term);
/* `term` is finite. */
void exact_sum_add_real(struct exact_sum *sum, double term);

void exact_sum_carry(struct exact_sum *sum);

/* A sum of reals, rounded once to the nearest double. */
double exact_sum_real(struct exact_sum sum);

/* Appends a sum of integers, with `scale` of its digits after the point. */
void exact_sum_put_decimal(struct buffer *out, struct exact_sum sum,
			   unsigned scale);
