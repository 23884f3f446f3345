/*
 * The encoding that mixes repeated and bit-packed runs, used for levels,
 * dictionary codes and booleans. Its input needs BITPACK_SLACK. Running out
 * fails `in`, and leaves the rest of the output unset.
 */
#pragma once

#include "model/base/cursor.h"
#include "model/format/parquet/bitpack.h"

struct runs {
	struct cursor in;
	size_t left; /* in this run */
	bool is_packed;
	bool highest_bit_first;
	uint64_t repeated;
	struct bitpack packed;
};

/* `width` is at most 32 bits. */
struct runs runs_over(struct span bytes, unsigned width);

/* One packed run without a header: plain booleans, or BIT_PACKED levels. */
struct runs runs_over_bits(struct span bytes, unsigned width,
			   bool highest_bit_first);

/* Takes `count` numbers, and gives the greatest. */
uint64_t runs_take(struct runs *runs, size_t count, uint64_t *out);

/* For widths of at most 8. Only this knows `highest_bit_first`. */
void runs_take_bytes(struct runs *runs, size_t count, uint8_t *out);

void runs_skip(struct runs *runs, size_t count);

/* Skips the next `count` numbers if one run makes them all `number`. */
bool runs_skip_equal(struct runs *runs, size_t count, uint64_t number);
