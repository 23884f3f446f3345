#include "model/format/parquet/runs.h"

struct runs runs_over(struct span bytes, unsigned width)
{
	return (struct runs){ cursor_over(bytes), .packed.width = width };
}

struct runs runs_over_bits(struct span bytes, unsigned width,
			   bool highest_bit_first)
{
	return (struct runs){
		.in = cursor_over(span_after(bytes, bytes.len)),
		.left = bytes.len * 8 / width,
		.is_packed = true,
		.highest_bit_first = highest_bit_first,
		.packed = { bytes.data, width },
	};
}

static void begin_run(struct runs *runs)
{
	uint64_t header = cursor_varint(&runs->in);
	unsigned width = runs->packed.width;
	struct span bytes;

	runs->left = MIN(header >> 1, UINT32_MAX);
	runs->is_packed = header & 1;
	if (!runs->is_packed) {
		runs->repeated = 0;
		for (unsigned bit = 0; bit < width; bit += 8)
			runs->repeated |= (uint64_t)cursor_byte(&runs->in)
					  << bit;
		return;
	}
	/* Some writers do not pad the last group of eight. */
	bytes = cursor_take(&runs->in,
			    MIN(runs->left * width, cursor_left(&runs->in)));
	runs->packed = (struct bitpack){ bytes.data, width };
	runs->left = bytes.len == runs->left * width ? runs->left * 8 :
						       bytes.len * 8 / width;
}

/* How many of `wanted` numbers the current run has; 0 once `in` has failed. */
static size_t available(struct runs *runs, size_t wanted)
{
	while (!runs->left && !runs->in.failed)
		begin_run(runs);
	return runs->in.failed ? 0 : MIN(wanted, runs->left);
}

uint64_t runs_take(struct runs *runs, size_t count, uint64_t *out)
{
	uint64_t greatest = 0;

	for (size_t n; count && (n = available(runs, count)); count -= n) {
		uint64_t number = runs->repeated;

		if (runs->is_packed)
			number = bitpack_take(&runs->packed, n, out);
		else
			for (size_t i = 0; i < n; i++)
				out[i] = number;
		greatest = MAX(greatest, number);
		runs->left -= n;
		out += n;
	}
	return greatest;
}

static void take_highest_first(struct bitpack *in, size_t count, uint8_t *out)
{
	size_t bit = in->next * in->width;

	for (size_t i = 0; i < count; i++) {
		unsigned number = 0;

		for (unsigned n = in->width; n; n--, bit++)
			number = number << 1 |
				 (unsigned)(in->data[bit / 8] >> (7 - bit % 8) &
					    1);
		out[i] = (uint8_t)number;
	}
	in->next += count;
}

void runs_take_bytes(struct runs *runs, size_t count, uint8_t *out)
{
	for (size_t n; count && (n = available(runs, count)); count -= n) {
		if (!runs->is_packed)
			memset(out, (int)runs->repeated, n);
		else if (runs->highest_bit_first)
			take_highest_first(&runs->packed, n, out);
		else
			bitpack_take_bytes(&runs->packed, n, out);
		runs->left -= n;
		out += n;
	}
}

void runs_skip(struct runs *runs, size_t count)
{
	for (size_t n; count && (n = available(runs, count)); count -= n) {
		runs->packed.next += n;
		runs->left -= n;
	}
}

bool runs_skip_equal(struct runs *runs, size_t count, uint64_t number)
{
	if (available(runs, count) < count || runs->is_packed ||
	    runs->repeated != number)
		return false;
	runs->left -= count;
	return true;
}
