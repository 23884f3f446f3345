#include "model/format/orc/fit.h"

#include "model/format/reader.h"

static int peek(struct orc_runs *runs, size_t count, const void **out,
		struct error *err)
{
	TRY(orc_runs_take(runs, count, out, err));
	runs->taken = 0;
	return 0;
}

/* How many of the lengths add up to at most *sum, which becomes their sum. */
static size_t count_within(const uint64_t *lengths, size_t count, size_t *sum)
{
	size_t left = *sum, i = 0;

	while (i < count && lengths[i] <= left)
		left -= lengths[i++];
	*sum -= left;
	return i;
}

static int fit_children(struct orc_decoder *decoder, size_t *count,
			struct error *err)
{
	for (size_t i = 0; i < decoder->child_count; i++) {
		struct orc_decoder *child = &decoder->children[i];
		int rc = child->source ? orc_fit(child, count, err) : 0;

		TRY(error_wrap(err, rc, "column %s", child->source->name));
	}
	return 0;
}

/* As orc_fit(), for values that are not null. */
static int fit_values(struct orc_decoder *decoder, size_t *count,
		      struct error *err)
{
	bool has_items = decoder->kind == ORC_LIST || decoder->kind == ORC_MAP;
	size_t sum = HEAVY_BATCH_BYTES / (has_items ? sizeof(int64_t) : 1);
	const void *lengths;

	if (decoder->kind == ORC_STRUCT)
		return fit_children(decoder, count, err);
	if (decoder->layout->has_dictionary) {
		if (decoder->dictionary)
			*count = MIN(*count,
				     sum / (decoder->dictionary->longest + 1));
		return 0;
	}
	TRY(peek(&decoder->streams[ORC_LENGTH], *count, &lengths, err));
	*count = count_within(lengths, *count, &sum);
	if (has_items) {
		TRY(fit_children(decoder, &sum, err));
		*count = count_within(lengths, *count, &sum);
	}
	return 0;
}

int orc_fit(struct orc_decoder *decoder, size_t *slots, struct error *err)
{
	struct type type = decoder->source->type;
	size_t present = 0, fitting;
	const uint8_t *bits;
	const void *taken;

	if (!*slots ||
	    (!type_is_nested(type) && type_held_as(type) != HELD_BYTES))
		return 0;
	if (!decoder->layout->streams[ORC_PRESENT].len)
		return fit_values(decoder, slots, err);
	TRY(peek(&decoder->streams[ORC_PRESENT], *slots, &taken, err));
	bits = taken;
	for (size_t i = 0; i < *slots; i++)
		present += bits[i];
	fitting = present;
	TRY(fit_values(decoder, &fitting, err));
	while (present > fitting)
		present -= bits[--*slots];
	return 0;
}
