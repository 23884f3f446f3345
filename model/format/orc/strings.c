#include <inttypes.h>

#include "model/base/limits.h"
#include "model/format/orc/decoder.h"

#define UUID_BYTES 16

int orc_read_slices(struct orc_decoder *decoder, size_t count,
		    struct buffer *out, size_t *end, size_t limit,
		    const char *what, struct error *err)
{
	struct slice *slices;
	const void *lengths;
	size_t at = *end;

	TRY(orc_runs_take(&decoder->streams[ORC_LENGTH], count, &lengths, err));
	slices = buffer_extend(out, count * sizeof(*slices));
	if (!slices)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		uint64_t len = ((const uint64_t *)lengths)[i];

		if (len > limit - at)
			return error_limit(err, what, limit);
		slices[i] = (struct slice){ (uint32_t)at, (uint32_t)len };
		at += len;
	}
	*end = at;
	return 0;
}

/* CHAR is stored padded, and ORC's Java reader takes the padding off. */
static void trim_padding(struct column *column, size_t count)
{
	struct slice *slices = buffer_items(&column->values);

	for (struct slice *s = slices; s < slices + count; s++)
		while (s->len &&
		       column->bytes.data[s->start + s->len - 1] == ' ')
			s->len--;
}

/* ORC itself knows no fixed lengths. */
static int check_lengths(const struct column *column, size_t count,
			 struct type type, struct error *err)
{
	uint32_t due = type.kind == TYPE_UUID ? UUID_BYTES : type.length;

	if (type.kind != TYPE_UUID && type.kind != TYPE_FIXED)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (column_slice(column, i).len != due)
			return error_damaged(
				err, "a %s has %" PRIu32 " bytes, not %" PRIu32,
				type_kind_name(type.kind),
				column_slice(column, i).len, due);
	return 0;
}

static int read_direct(struct orc_decoder *decoder, enum orc_stream_kind from,
		       size_t count, struct column *out, struct error *err)
{
	size_t total = 0;

	TRY(orc_read_slices(decoder, count, &out->values, &total,
			    LIMIT_BATCH_BYTES,
			    "the size of a column's values in one batch", err));
	TRY(orc_stream_copy(&decoder->streams[from].stream, total, &out->bytes,
			    err));
	if (decoder->kind == ORC_CHAR)
		trim_padding(out, count);
	return check_lengths(out, count, decoder->wanted, err);
}

int orc_load_dictionary(struct orc_decoder *decoder, uint64_t rows,
			struct error *err)
{
	SCOPED(column_release) struct column entries = { 0 };
	uint64_t size = decoder->layout->dictionary_size;

	if (!size)
		return 0;
	if (size > LIMIT_BATCH_VALUES)
		return error_limit(err, "the size of a dictionary",
				   LIMIT_BATCH_VALUES);
	TRY(read_direct(decoder, ORC_DICTIONARY_DATA, size, &entries, err));
	entries.count = size;
	orc_runs_release(&decoder->streams[ORC_LENGTH]);
	orc_runs_release(&decoder->streams[ORC_DICTIONARY_DATA]);
	TRY(dictionary_new(&decoder->dictionary, decoder->wanted, &entries,
			   err));
	decoder->keeps_codes = dictionary_pays(decoder->dictionary, rows);
	return 0;
}

static bool all_below(const uint64_t *codes, size_t count, uint64_t size)
{
	uint64_t signs = 0;

	/* Unlike a comparison, this makes vector code on every processor. */
	for (size_t i = 0; i < count; i++)
		signs |= codes[i] | (size - 1 - codes[i]);
	return !(signs >> 63);
}

int orc_read_strings(struct orc_decoder *decoder, size_t count,
		     struct column *out, struct error *err)
{
	const void *codes;

	if (!decoder->layout->has_dictionary)
		return read_direct(decoder, ORC_DATA, count, out, err);
	TRY(orc_runs_take(&decoder->streams[ORC_DATA], count, &codes, err));
	if (!all_below(codes, count, decoder->layout->dictionary_size))
		return error_damaged(err, "a value is not in the dictionary");
	if (!decoder->keeps_codes)
		return column_gather(out, decoder->wanted,
				     &decoder->dictionary->entries, codes,
				     count, err);
	out->dictionary = dictionary_ref(decoder->dictionary);
	buffer_append(&out->values, codes, count * sizeof(uint64_t));
	return buffer_check(&out->values, err);
}
