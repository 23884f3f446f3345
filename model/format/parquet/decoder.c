#include "model/format/parquet/decoder.h"

#include <inttypes.h>

#include "model/base/limits.h"
#include "model/format/parquet/widen.h"

#define SHORT_BYTES 32 /* copied whole, which beats a call to memcpy() */

_Static_assert(SHORT_BYTES <= BUFFER_SLACK, "short copies stay in the slack");

static int check_whole(const struct cursor *in, struct error *err)
{
	if (in->failed)
		return error_damaged(
			err, "a page's values are corrupt or cut short");
	return 0;
}

static bool applies(int64_t encoding, enum physical physical)
{
	switch (encoding) {
	case ENCODING_PLAIN:
	case ENCODING_DICTIONARY:
		return true;
	case ENCODING_RLE:
		return physical == PHYSICAL_BOOLEAN;
	case ENCODING_DELTA:
		return physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64;
	case ENCODING_DELTA_LENGTH:
	case ENCODING_DELTA_BYTES:
		return physical == PHYSICAL_BYTES || physical == PHYSICAL_FIXED;
	case ENCODING_SPLIT:
		return physical != PHYSICAL_BOOLEAN &&
		       physical != PHYSICAL_BYTES;
	default:
		return false;
	}
}

/* Splits the integers at the front of `in` from what follows them. */
static struct delta split_delta(struct cursor *in)
{
	struct delta delta = delta_over(cursor_rest(in));

	*in = delta_after(delta);
	return delta;
}

int decoder_begin(struct decoder *decoder, int64_t encoding, struct span bytes,
		  struct error *err)
{
	struct cursor *in = &decoder->in;

	if (encoding == ENCODING_PLAIN_DICTIONARY)
		encoding = ENCODING_DICTIONARY;
	if (!applies(encoding, decoder->stored.physical))
		return encoding_refuse(encoding, "this type", err);
	decoder->encoding = (enum encoding)encoding;
	decoder->split_taken = 0;
	*in = cursor_over(bytes);
	if (encoding == ENCODING_PLAIN) {
		decoder->runs = runs_over_bits(bytes, 1, false);
	} else if (encoding == ENCODING_RLE) {
		decoder->runs =
			runs_over(cursor_take(in, cursor_little(in, 4)), 1);
	} else if (encoding == ENCODING_DICTIONARY) {
		unsigned width = cursor_byte(in);

		decoder->runs = width <= 32 ?
					runs_over(cursor_rest(in), width) :
					runs_over(SPAN(""), 0);
	} else if (encoding != ENCODING_SPLIT) {
		if (encoding == ENCODING_DELTA_BYTES)
			decoder->prefixes = split_delta(in);
		decoder->numbers = split_delta(in);
	}
	return 0;
}

size_t decoder_count_plain(const struct decoder *decoder, struct span bytes,
			   size_t most)
{
	struct cursor in = cursor_over(bytes);
	size_t count = 0;

	if (decoder->stored.physical == PHYSICAL_BOOLEAN)
		return MIN(most, bytes.len * 8);
	if (decoder->stored.physical != PHYSICAL_BYTES)
		return MIN(most, bytes.len / decoder->stored.width);
	for (; count < most; count++) {
		cursor_take(&in, cursor_little(&in, 4));
		if (in.failed)
			break;
	}
	return count;
}

int decoder_take_codes(struct decoder *decoder, size_t count,
		       struct buffer *out, uint64_t *greatest,
		       struct error *err)
{
	uint64_t *room = buffer_extend(out, count * sizeof(*room));

	if (!room)
		return error_memory(err);
	*greatest = runs_take(&decoder->runs, count, room);
	return check_whole(&decoder->runs.in, err);
}

static int take_booleans(struct decoder *decoder, size_t count,
			 struct column *out, struct error *err)
{
	uint64_t greatest;

	TRY(decoder_take_codes(decoder, count, &out->values, &greatest, err));
	if (greatest > 1)
		return error_damaged(err, "a boolean is neither 0 nor 1");
	return 0;
}

static inline void copy_array(char *to, const void *from, size_t len)
{
	if (len <= SHORT_BYTES)
		memcpy(to, from, SHORT_BYTES);
	else
		memcpy(to, from, len);
}

/* Each array follows its length. */
static int take_plain_arrays(struct cursor *in, size_t count,
			     struct slice *slices, struct column *out,
			     struct error *err)
{
	const uint8_t *at = in->at, *end = in->end;
	size_t used = out->bytes.len, room = 0;
	char *bytes = NULL;

	for (size_t i = 0; i < count; i++) {
		uint32_t len;

		memcpy(&len, at, sizeof(len)); /* at worst from the slack */
		if (sizeof(len) + len > (size_t)(end - at)) {
			cursor_fail(in);
			return check_whole(in, err);
		}
		if (used + len >= room) {
			out->bytes.len = used;
			TRY(column_reserve_bytes(out, len, err));
			bytes = out->bytes.data;
			room = MIN(out->bytes.capacity, LIMIT_BATCH_BYTES);
		}
		copy_array(bytes + used, at + sizeof(len), len);
		slices[i] = (struct slice){ (uint32_t)used, len };
		used += len;
		at += sizeof(len) + len;
	}
	in->at = at;
	out->bytes.len = used;
	return 0;
}

/*
 * Each array is a prefix of the one before, if `prefixes` is given, and then
 * its own bytes. Some writers carry the one before over from the last page.
 */
static int join_arrays(struct decoder *decoder, size_t count,
		       const uint64_t *prefixes, const uint64_t *lengths,
		       struct slice *slices, struct column *out,
		       struct error *err)
{
	struct span before = buffer_span(&decoder->previous);

	for (size_t i = 0; i < count; i++) {
		uint32_t shared = prefixes ? (uint32_t)prefixes[i] : 0;
		struct span own =
			cursor_take(&decoder->in, (uint32_t)lengths[i]);
		size_t len = shared + own.len;
		char *to;

		if (shared > before.len)
			cursor_fail(&decoder->in);
		TRY(check_whole(&decoder->in, err));
		TRY(column_reserve_bytes(out, len, err));
		to = out->bytes.data + out->bytes.len;
		if (shared)
			memcpy(to, i ? to - before.len : before.data, shared);
		copy_array(to + shared, own.data, own.len);
		slices[i] = (struct slice){ (uint32_t)out->bytes.len,
					    (uint32_t)len };
		out->bytes.len += len;
		before = (struct span){ to, len };
	}
	if (prefixes) {
		decoder->previous.len = 0;
		buffer_put(&decoder->previous, before);
	}
	return buffer_check(&decoder->previous, err);
}

static int take_arrays(struct decoder *decoder, size_t count,
		       struct buffer *numbers, struct column *out,
		       struct error *err)
{
	struct slice *slices =
		buffer_extend(&out->values, count * sizeof(*slices));
	uint64_t *lengths, *prefixes = NULL;

	if (!slices)
		return error_memory(err);
	if (decoder->encoding == ENCODING_PLAIN)
		return take_plain_arrays(&decoder->in, count, slices, out, err);
	lengths = buffer_resize(numbers, 2 * count * sizeof(*lengths));
	if (!lengths)
		return error_memory(err);
	delta_take(&decoder->numbers, count, lengths);
	TRY(check_whole(&decoder->numbers.in, err));
	if (decoder->encoding == ENCODING_DELTA_BYTES) {
		prefixes = lengths + count;
		delta_take(&decoder->prefixes, count, prefixes);
		TRY(check_whole(&decoder->prefixes.in, err));
	}
	return join_arrays(decoder, count, prefixes, lengths, slices, out, err);
}

/* The next three undo an encoding into a buffer, as PLAIN would have it. */

static int undo_arrays(struct decoder *decoder, size_t count,
		       struct decoder_scratch *scratch, struct error *err)
{
	uint32_t width = decoder->stored.width;

	column_clear(&scratch->arrays);
	TRY(take_arrays(decoder, count, &scratch->numbers, &scratch->arrays,
			err));
	for (size_t i = 0; width && i < count; i++)
		if (column_slice(&scratch->arrays, i).len != width)
			return error_damaged(
				err, "a value is not %" PRIu32 " bytes long",
				width);
	return 0;
}

static int undo_delta(struct decoder *decoder, size_t count, struct buffer *out,
		      struct error *err)
{
	uint64_t *numbers = buffer_resize(out, count * sizeof(*numbers));

	if (!numbers)
		return error_memory(err);
	delta_take(&decoder->numbers, count, numbers);
	TRY(check_whole(&decoder->numbers.in, err));
	if (decoder->stored.width == 4)
		for (size_t i = 1; i < count; i++)
			memcpy((char *)numbers + 4 * i, &numbers[i], 4);
	return 0;
}

static inline void interleave(const char *restrict streams, size_t stride,
			      size_t width, size_t count, char *restrict out)
{
	for (size_t i = 0; i < count; i++)
#pragma GCC unroll 8
		for (size_t byte = 0; byte < width; byte++)
			out[i * width + byte] = streams[byte * stride + i];
}

static int undo_split(struct decoder *decoder, size_t count, struct buffer *out,
		      struct error *err)
{
	struct span bytes = cursor_rest(&decoder->in);
	size_t width = decoder->stored.width, stride = bytes.len / width;
	const char *streams = bytes.data + decoder->split_taken;
	char *room;

	if (bytes.len % width || count > stride - decoder->split_taken)
		cursor_fail(&decoder->in);
	TRY(check_whole(&decoder->in, err));
	room = buffer_resize(out, count * width);
	if (!room)
		return error_memory(err);
	/* A constant width lets the compiler use vector shuffles. */
	if (width == 4)
		interleave(streams, stride, 4, count, room);
	else if (width == 8)
		interleave(streams, stride, 8, count, room);
	else
		interleave(streams, stride, width, count, room);
	decoder->split_taken += count;
	return 0;
}

static int take_fixed(struct decoder *decoder, size_t count,
		      struct decoder_scratch *scratch, struct column *out,
		      struct error *err)
{
	const char *plain;

	if (decoder->encoding == ENCODING_PLAIN) {
		plain = cursor_take(&decoder->in, count * decoder->stored.width)
				.data;
		TRY(check_whole(&decoder->in, err));
	} else if (decoder->encoding == ENCODING_DELTA) {
		TRY(undo_delta(decoder, count, &scratch->numbers, err));
		plain = scratch->numbers.data;
	} else if (decoder->encoding == ENCODING_SPLIT) {
		TRY(undo_split(decoder, count, &scratch->numbers, err));
		plain = scratch->numbers.data;
	} else {
		TRY(undo_arrays(decoder, count, scratch, err));
		plain = scratch->arrays.bytes.data;
	}
	return widen_fixed(out, &decoder->stored, plain, count, err);
}

int decoder_take(struct decoder *decoder, size_t count,
		 struct decoder_scratch *scratch, struct column *out,
		 struct error *err)
{
	struct type type = decoder->stored.type;

	if (decoder->stored.physical == PHYSICAL_BOOLEAN)
		return take_booleans(decoder, count, out, err);
	if (decoder->stored.physical != PHYSICAL_BYTES)
		return take_fixed(decoder, count, scratch, out, err);
	if (type.kind != TYPE_DECIMAL)
		return take_arrays(decoder, count, &scratch->numbers, out, err);
	TRY(undo_arrays(decoder, count, scratch, err));
	return widen_decimals(out, type, &scratch->arrays, count, err);
}

int decoder_skip(struct decoder *decoder, size_t count,
		 struct decoder_scratch *scratch, struct error *err)
{
	enum encoding encoding = decoder->encoding;
	uint64_t width = decoder->stored.width;

	if (encoding == ENCODING_DICTIONARY ||
	    decoder->stored.physical == PHYSICAL_BOOLEAN) {
		runs_skip(&decoder->runs, count);
		return check_whole(&decoder->runs.in, err);
	}
	if (encoding == ENCODING_DELTA)
		return undo_delta(decoder, count, &scratch->numbers, err);
	if (encoding == ENCODING_SPLIT)
		return undo_split(decoder, count, &scratch->numbers, err);
	if (encoding != ENCODING_PLAIN)
		return undo_arrays(decoder, count, scratch, err);
	if (width)
		cursor_take(&decoder->in, count * width);
	else
		while (count--)
			cursor_take(&decoder->in,
				    cursor_little(&decoder->in, 4));
	return check_whole(&decoder->in, err);
}

void decoder_release(struct decoder *decoder)
{
	buffer_release(&decoder->previous);
}

void decoder_scratch_release(struct decoder_scratch *scratch)
{
	buffer_release(&scratch->numbers);
	column_release(&scratch->arrays);
}
