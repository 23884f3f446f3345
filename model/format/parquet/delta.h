/*
 * DELTA_BINARY_PACKED integers. The input needs BITPACK_SLACK. Damage, or
 * running out, fails `in` and leaves the rest of the output unset.
 */
#pragma once

#include "model/base/cursor.h"
#include "model/format/parquet/bitpack.h"

struct delta {
	struct cursor in;
	uint64_t miniblock_len, miniblock_count;
	uint64_t left;	    /* numbers in all */
	bool first_taken;   /* the first is in the header */
	uint64_t previous;  /* sums wrap, and 32-bit users keep the low half */
	uint64_t smallest;  /* of this block's differences */
	struct span widths; /* of this block's later miniblocks */
	struct bitpack miniblock;
	size_t miniblock_left;
};

struct delta delta_over(struct span bytes);
void delta_take(struct delta *delta, size_t count, uint64_t *out);

/* What follows the numbers, none of which has been taken yet. */
struct cursor delta_after(struct delta delta);
