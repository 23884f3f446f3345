/*
 * Each decoder takes one run, writes it to `out` and gives its number of
 * values. It gives 0 for a run that makes no sense, and leaves `in->failed` set
 * for one that is cut short. Sums wrap, as the writers' do.
 */
#include "model/format/orc/runs.h"

#define MIN_REPEAT 3

enum {
	SHORT_REPEAT,
	DIRECT,
	PATCHED_BASE,
	DELTA
};

static size_t decode_bytes(struct cursor *in, uint8_t *out)
{
	size_t head = cursor_byte(in);
	struct span literals;

	if (head < 128) {
		memset(out, cursor_byte(in), head + MIN_REPEAT);
		return head + MIN_REPEAT;
	}
	literals = cursor_take(in, 256 - head);
	memcpy(out, literals.data, literals.len);
	return literals.len;
}

static size_t decode_bits(struct cursor *in, uint8_t *out)
{
	uint8_t bytes[127 + MIN_REPEAT];
	size_t count = decode_bytes(in, bytes);

	for (size_t i = 0; i < count; i++) {
		/* The product has bit 7 - n of the byte atop its byte n. */
		uint64_t bits = (bytes[i] * 0x8040201008040201 >> 7) &
				0x0101010101010101;

		memcpy(out + i * 8, &bits, sizeof(bits));
	}
	return count * 8;
}

static uint64_t with_sign(uint64_t value, bool is_signed)
{
	return is_signed ? (uint64_t)zigzag_decode(value) : value;
}

static size_t fill(uint64_t *out, size_t count, uint64_t first, uint64_t step)
{
	for (size_t i = 0; i < count; i++, first += step)
		out[i] = first;
	return count;
}

static size_t decode_v1(struct cursor *in, bool is_signed, uint64_t *out)
{
	size_t head = cursor_byte(in);

	if (head < 128) {
		uint64_t step = (uint64_t)(int8_t)cursor_byte(in);

		return fill(out, head + MIN_REPEAT,
			    with_sign(cursor_varint(in), is_signed), step);
	}
	for (size_t i = 0; i < 256 - head; i++)
		out[i] = with_sign(cursor_varint(in), is_signed);
	return 256 - head;
}

/* The width in bits that the low five bits of `code` stand for. */
static unsigned width_of(unsigned code)
{
	static const uint8_t wide[] = { 26, 28, 30, 32, 40, 48, 56, 64 };

	code &= 31;
	return code < 24 ? code + 1 : wide[code - 24];
}

/* Every width_of() either is whole bytes or is short, so one load holds it. */
static inline bool unpack(struct cursor *in, unsigned width, size_t count,
			  uint64_t *out)
{
	const char *bytes = cursor_take(in, (count * width + 7) / 8).data;

	if (in->failed)
		return false;
	for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
		uint64_t word;

		memcpy(&word, bytes + bit / 8, sizeof(word));
		out[i] = __builtin_bswap64(word) << bit % 8 >> (64 - width);
	}
	return true;
}

static size_t decode_repeat(struct cursor *in, unsigned head, bool is_signed,
			    uint64_t *out)
{
	uint64_t value;

	if (!unpack(in, ((head >> 3) + 1) * 8, 1, &value))
		return 0;
	/* Always the longest, since a loop of varying length is slower. */
	fill(out, 7 + MIN_REPEAT, with_sign(value, is_signed), 0);
	return (head & 7) + MIN_REPEAT;
}

static size_t decode_direct(struct cursor *in, unsigned width, size_t count,
			    bool is_signed, uint64_t *out)
{
	if (!unpack(in, width, count, out))
		return 0;
	if (is_signed)
		for (size_t i = 0; i < count; i++)
			out[i] = (uint64_t)zigzag_decode(out[i]);
	return count;
}

/* Gives the few large values their bits above `width`. */
static bool apply_patches(struct cursor *in, unsigned head, unsigned width,
			  size_t count, uint64_t *out)
{
	unsigned patch_width = width_of(head >> 8), code = 0;
	unsigned entry_width = patch_width + (head >> 5 & 7) + 1;
	size_t patch_count = head & ORC_MAX_PATCHES, at = 0;
	uint64_t entries[ORC_MAX_PATCHES];

	if (entry_width > 64 || (patch_count && width == 64))
		return false;
	while (width_of(code) < entry_width)
		code++;
	if (!unpack(in, width_of(code), patch_count, entries))
		return false;
	for (size_t i = 0; i < patch_count; i++) {
		uint64_t gap = entries[i] >> patch_width;

		at += gap;
		if (at >= count)
			return false;
		out[at] |= (entries[i] - (gap << patch_width)) << width;
	}
	return true;
}

static size_t decode_patched(struct cursor *in, unsigned width, size_t count,
			     uint64_t *out)
{
	unsigned head = (unsigned)cursor_big(in, 2);
	size_t base_bytes = (head >> 13) + 1;
	uint64_t base = cursor_big(in, base_bytes);
	uint64_t sign = UINT64_C(1) << (base_bytes * 8 - 1);

	if (!unpack(in, width, count, out) ||
	    !apply_patches(in, head, width, count, out))
		return 0;
	if (base & sign)
		base = sign - base;
	for (size_t i = 0; i < count; i++)
		out[i] += base;
	return count;
}

static size_t decode_delta(struct cursor *in, unsigned width, size_t count,
			   bool is_signed, uint64_t *out)
{
	uint64_t value = with_sign(cursor_varint(in), is_signed);
	int64_t step = cursor_zigzag(in);
	uint64_t direction = step < 0 ? UINT64_MAX : 1;

	if (width == 1) /* here its code means that all steps are the first */
		return fill(out, count, value, (uint64_t)step);
	if (count < 2 || !unpack(in, width, count - 2, out + 2))
		return 0;
	out[0] = value;
	out[1] = value += (uint64_t)step;
	for (size_t i = 2; i < count; i++)
		out[i] = value += out[i] * direction;
	return count;
}

static size_t decode_v2(struct cursor *in, bool is_signed, uint64_t *out)
{
	unsigned head = cursor_byte(in), width = width_of(head >> 1);
	size_t count;

	if (head >> 6 == SHORT_REPEAT)
		return decode_repeat(in, head, is_signed, out);
	count = ((head & 1) << 8 | cursor_byte(in)) + 1;
	if (head >> 6 == DIRECT)
		return decode_direct(in, width, count, is_signed, out);
	if (head >> 6 == PATCHED_BASE)
		return decode_patched(in, width, count, out);
	return decode_delta(in, width, count, is_signed, out);
}

static size_t decode(struct orc_runs *runs, void *out)
{
	struct cursor *in = &runs->stream.in;

	switch (runs->kind) {
	case ORC_RUNS_BITS:
		return decode_bits(in, out);
	case ORC_RUNS_BYTES:
		return decode_bytes(in, out);
	case ORC_RUNS_V1:
		return decode_v1(in, runs->is_signed, out);
	default:
		return decode_v2(in, runs->is_signed, out);
	}
}

static int append_run(struct orc_runs *runs, size_t width, struct error *err)
{
	char *room = buffer_reserve(&runs->decoded, ORC_MAX_RUN_BYTES);
	size_t count;

	if (!room)
		return error_memory(err);
	TRY(orc_stream_want(&runs->stream, ORC_MAX_RUN_BYTES, err));
	if (!cursor_left(&runs->stream.in))
		return orc_error_short(err);
	count = decode(runs, room);
	if (runs->stream.in.failed)
		return orc_error_short(err);
	if (!count)
		return error_damaged(err, "a run of integers is corrupt");
	runs->decoded.len += count * width;
	return 0;
}

int orc_runs_take(struct orc_runs *runs, size_t count, const void **out,
		  struct error *err)
{
	size_t width = runs->kind >= ORC_RUNS_V1 ? sizeof(uint64_t) : 1;
	struct buffer *decoded = &runs->decoded;

	if (runs->taken) {
		decoded->len -= runs->taken;
		memmove(decoded->data, decoded->data + runs->taken,
			decoded->len);
		runs->taken = 0;
	}
	while (decoded->len < count * width)
		TRY(append_run(runs, width, err));
	runs->taken = count * width;
	*out = buffer_items(decoded);
	return 0;
}

void orc_runs_release(struct orc_runs *runs)
{
	orc_stream_release(&runs->stream);
	buffer_release(&runs->decoded);
	runs->taken = 0;
}
