#include "model/format/parquet/delta.h"

struct delta delta_over(struct span bytes)
{
	struct delta delta = { cursor_over(bytes) };
	uint64_t block_len = cursor_varint(&delta.in);

	delta.miniblock_count = cursor_varint(&delta.in);
	delta.left = cursor_varint(&delta.in);
	delta.previous = (uint64_t)cursor_zigzag(&delta.in);
	if (!block_len || block_len > INT32_MAX || !delta.miniblock_count ||
	    delta.miniblock_count > block_len ||
	    block_len % (delta.miniblock_count * 8))
		cursor_fail(&delta.in);
	else
		delta.miniblock_len = block_len / delta.miniblock_count;
	return delta;
}

static void begin_miniblock(struct delta *delta)
{
	struct cursor *in = &delta->in;
	size_t needed, padded;
	unsigned width;

	if (!delta->widths.len) {
		delta->smallest = (uint64_t)cursor_zigzag(in);
		delta->widths = cursor_take(in, delta->miniblock_count);
	}
	if (in->failed || !delta->left || (uint8_t)*delta->widths.data > 64) {
		cursor_fail(in);
		return;
	}
	width = (uint8_t)*delta->widths.data;
	delta->widths = span_after(delta->widths, 1);
	delta->miniblock_left = MIN(delta->miniblock_len, delta->left);
	delta->left -= delta->miniblock_left;

	/* Some writers do not pad the miniblock that ends a page. */
	needed = (delta->miniblock_left * width + 7) / 8;
	padded = delta->miniblock_len / 8 * width;
	delta->miniblock =
		(struct bitpack){ cursor_take(in, needed).data, width };
	cursor_take(in, MIN(padded - needed, cursor_left(in)));
}

static void take_differences(struct delta *delta, size_t count, uint64_t *out)
{
	uint64_t sum = delta->previous, smallest = delta->smallest;

	bitpack_take(&delta->miniblock, count, out);
	for (size_t i = 0; i < count; i++)
		out[i] = sum += out[i] + smallest;
	delta->previous = sum;
	delta->miniblock_left -= count;
}

void delta_take(struct delta *delta, size_t count, uint64_t *out)
{
	size_t done = 0;

	if (count && delta->left && !delta->first_taken) {
		out[done++] = delta->previous;
		delta->first_taken = true;
		delta->left--;
	}
	while (done < count && !delta->in.failed) {
		size_t n = MIN(count - done, delta->miniblock_left);

		if (n)
			take_differences(delta, n, out + done);
		else
			begin_miniblock(delta);
		done += n;
	}
}

struct cursor delta_after(struct delta delta)
{
	if (delta.left)
		delta.left--;
	while (delta.left && !delta.in.failed)
		begin_miniblock(&delta);
	return delta.in;
}
