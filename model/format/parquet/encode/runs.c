#include "model/format/parquet/encode/runs.h"

#include "model/format/parquet/encode/thrift.h"

#define GROUP 8 /* numbers are packed this many at a time */
/* Shorter runs save little, and cost their readers time. */
#define SHORTEST_RUN 32

/* Inlined into each caller, where `item_bytes` is then a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

struct numbers {
	const char *data;
	size_t count;
	size_t item_bytes; /* 1 or 2 */
	unsigned width;	   /* in bits, once packed */
};

SPECIALISED uint64_t number_at(struct numbers in, size_t index)
{
	uint16_t number = 0;

	memcpy(&number, in.data + index * in.item_bytes, in.item_bytes);
	return number;
}

SPECIALISED uint128_t pack_group(struct numbers in, size_t first)
{
	uint64_t low = 0, high = 0;

	for (unsigned i = 0; i < GROUP / 2; i++) {
		low |= number_at(in, first + i) << (i * in.width);
		high |= number_at(in, first + GROUP / 2 + i) << (i * in.width);
	}
	return (uint128_t)high << (GROUP / 2 * in.width) | low;
}

/* Whole words are stored, so the last of them ends in the buffer's slack. */
SPECIALISED void pack(struct buffer *out, struct numbers in, size_t at,
		      size_t end)
{
	char *room =
		buffer_extend(out, (end - at + GROUP - 1) / GROUP * in.width);
	uint128_t word;

	if (!room)
		return;
	for (; end - at >= GROUP; at += GROUP, room += in.width) {
		word = pack_group(in, at);
		memcpy(room, &word, sizeof(word));
	}
	for (word = 0; end > at; end--)
		word = word << in.width | number_at(in, end - 1);
	memcpy(room, &word, sizeof(word));
}

/* Whether the SHORTEST_RUN numbers after the one at `at` all equal it. */
SPECIALISED bool run_follows(struct numbers in, size_t at)
{
	const char *first = in.data + at * in.item_bytes;

	return in.count - at > SHORTEST_RUN &&
	       !memcmp(first, first + in.item_bytes,
		       SHORTEST_RUN * in.item_bytes);
}

/* Puts the run that starts at `at`, and gives its end. */
SPECIALISED size_t put_repeated(struct buffer *out, struct numbers in,
				size_t at)
{
	uint64_t number = number_at(in, at);
	size_t end = at;

	while (run_follows(in, end))
		end += SHORTEST_RUN;
	while (end < in.count && number_at(in, end) == number)
		end++;
	thrift_add_varint(out, (end - at) << 1);
	buffer_append(out, &number, (in.width + 7) / 8);
	return end;
}

SPECIALISED void put_runs(struct buffer *out, struct numbers in)
{
	for (size_t at = 0, end; at < in.count; at = end) {
		end = at;
		while (end < in.count && !run_follows(in, end))
			end = MIN(end + SHORTEST_RUN, in.count);
		if (end == at) {
			end = put_repeated(out, in, at);
			continue;
		}
		thrift_add_varint(out, (end - at + GROUP - 1) / GROUP << 1 | 1);
		pack(out, in, at, end);
	}
}

static unsigned width_for(unsigned highest)
{
	return 32 - (unsigned)__builtin_clz(highest | 1);
}

void runs_put_levels(struct buffer *out, struct span levels, unsigned highest)
{
	size_t start = out->len;
	uint32_t len = 0;

	buffer_append(out, &len, sizeof(len));
	put_runs(out, (struct numbers){ levels.data, levels.len, 1,
					width_for(highest) });
	len = (uint32_t)(out->len - start - sizeof(len));
	if (!out->failed)
		memcpy(out->data + start, &len, sizeof(len));
}

void runs_put_codes(struct buffer *out, const uint16_t *codes, size_t count,
		    unsigned highest)
{
	buffer_putc(out, (char)width_for(highest));
	put_runs(out, (struct numbers){ (const char *)codes, count,
					sizeof(*codes), width_for(highest) });
}

void runs_put_bits(struct buffer *out, struct span booleans)
{
	pack(out, (struct numbers){ booleans.data, booleans.len, 1, 1 }, 0,
	     booleans.len);
}
