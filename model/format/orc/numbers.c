#include "model/format/orc/decoder.h"

#define MAX_VARINT_BYTES 19 /* of 128 bits */
#define HIGH_BITS 0x8080808080808080

int orc_read_bytes(struct orc_decoder *decoder, size_t count,
		   struct column *out, struct error *err)
{
	const void *bytes;
	int64_t *values;

	TRY(orc_runs_take(&decoder->streams[ORC_DATA], count, &bytes, err));
	values = buffer_extend(&out->values, count * sizeof(*values));
	if (!values)
		return error_memory(err);
	for (size_t i = 0; i < count; i++)
		values[i] = (int64_t)((const int8_t *)bytes)[i];
	return column_convert(out, decoder->source->type, decoder->wanted, err);
}

int orc_read_integers(struct orc_decoder *decoder, size_t count,
		      struct column *out, struct error *err)
{
	const void *values;

	TRY(orc_runs_take(&decoder->streams[ORC_DATA], count, &values, err));
	buffer_append(&out->values, values, count * sizeof(int64_t));
	TRY(buffer_check(&out->values, err));
	return column_convert(out, decoder->source->type, decoder->wanted, err);
}

int orc_read_reals(struct orc_decoder *decoder, size_t count,
		   struct column *out, struct error *err)
{
	struct orc_stream *data = &decoder->streams[ORC_DATA].stream;
	struct cursor floats;
	double *values;

	if (decoder->kind == ORC_DOUBLE)
		return orc_stream_copy(data, count * sizeof(double),
				       &out->values, err);
	TRY(orc_stream_want(data, count * sizeof(float), err));
	if (cursor_left(&data->in) < count * sizeof(float))
		return orc_error_short(err);
	floats = cursor_over(cursor_take(&data->in, count * sizeof(float)));
	values = buffer_extend(&out->values, count * sizeof(*values));
	if (!values)
		return error_memory(err);
	for (size_t i = 0; i < count; i++)
		values[i] = cursor_float(&floats);
	return 0;
}

/* A varint of at most 8 bytes, with no branch on its length. Else false. */
static bool take_short_varint(struct cursor *in, uint64_t *out)
{
	uint64_t word, stops;

	if (cursor_left(in) < sizeof(word))
		return false;
	memcpy(&word, in->at, sizeof(word));
	stops = ~word & HIGH_BITS;
	if (!stops)
		return false;
	in->at += __builtin_ctzll(stops) / 8 + 1;
	word &= stops ^ (stops - 1);
	/* Closes the gaps between groups of 7 bits, then of 14, then of 28. */
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	*out = (word & 0x0fffffff) | (word >> 32) << 28;
	return true;
}

static int take_unscaled(struct orc_stream *data, int128_t *out,
			 struct error *err)
{
	uint128_t value = 0;
	uint8_t byte = 0x80;

	TRY(orc_stream_want(data, MAX_VARINT_BYTES, err));
	for (unsigned shift = 0; byte & 0x80; shift += 7) {
		byte = cursor_byte(&data->in);
		if (shift + 7 > 128 && byte >> (128 - shift))
			return error_damaged(err,
					     "a decimal has over 38 digits");
		value |= (uint128_t)(byte & 0x7f) << shift;
	}
	*out = (int128_t)((value >> 1) ^ (0 - (value & 1)));
	return data->in.failed ? orc_error_short(err) : 0;
}

/* From the value's own scale, which may be negative, without any loss. */
static bool rescale(int128_t *value, int64_t scale, struct type wanted)
{
	int128_t shift = (int128_t)wanted.scale - scale;
	struct type from = { .kind = TYPE_DECIMAL }, to = wanted;

	if (shift < -DECIMAL_MAX_DIGITS || shift > DECIMAL_MAX_DIGITS)
		return *value == 0;
	from.scale = (unsigned)MAX(-shift, 0);
	to.scale = (unsigned)MAX(shift, 0);
	return value_convert(from, to, value);
}

static int take_decimal(struct orc_decoder *decoder, int64_t scale,
			int128_t *out, struct error *err)
{
	struct orc_stream *data = &decoder->streams[ORC_DATA].stream;
	uint64_t word;

	if (scale == decoder->wanted.scale &&
	    take_short_varint(&data->in, &word)) {
		*out = zigzag_decode(word);
		return 0;
	}
	TRY(take_unscaled(data, out, err));
	if (!rescale(out, scale, decoder->wanted))
		return error_damaged(
			err,
			"a decimal in the file does not fit the table's %s",
			type_kind_name(decoder->wanted.kind));
	return 0;
}

int orc_read_decimals(struct orc_decoder *decoder, size_t count,
		      struct column *out, struct error *err)
{
	size_t width = column_width(decoder->wanted);
	const void *scales;
	void *values;

	TRY(orc_runs_take(&decoder->streams[ORC_SECONDARY], count, &scales,
			  err));
	values = buffer_extend(&out->values, count * width);
	if (!values)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		int128_t value;

		TRY(take_decimal(decoder, ((const int64_t *)scales)[i], &value,
				 err));
		if (width == sizeof(value))
			((int128_t *)values)[i] = value;
		else
			((int64_t *)values)[i] = (int64_t)value;
	}
	return 0;
}
