#include "model/format/parquet/leaf_fit.h"

#include "model/format/parquet/leaf_pages.h"
#include "model/format/reader.h"

#define STEP 256 /* numbers that are looked at together */

static size_t fit_dictionary(const struct leaf *leaf, size_t entries)
{
	size_t longest = leaf->dictionary ? leaf->dictionary->longest : 0;

	/* Of the entries that are still packed, only the mean is known. */
	if (page_is_deferred(&leaf->pages) && leaf->dictionary_len)
		longest = MAX(longest, leaf->pages.deferred_unpacked_bytes /
					       leaf->dictionary_len);
	return MIN(entries, HEAVY_BATCH_BYTES / (longest + 1));
}

/* What a value shares with the one before takes no room in the page. */
static size_t fit_prefixes(struct delta prefixes, size_t entries)
{
	uint64_t lengths[STEP], sum = 0;

	for (size_t done = 0; done < entries && prefixes.left;) {
		size_t count = MIN(MIN(entries - done, prefixes.left), STEP);

		delta_take(&prefixes, count, lengths);
		if (prefixes.in.failed)
			break; /* reading will say why */
		for (size_t i = 0; i < count; i++, done++)
			if ((sum += (uint32_t)lengths[i]) > HEAVY_BATCH_BYTES)
				return done;
	}
	return entries;
}

static size_t count_zeros(const uint8_t *levels, size_t count)
{
	size_t zeros = 0;

	for (size_t i = 0; i < count; i++)
		zeros += !levels[i];
	return zeros;
}

/* Counts rows that begin in the next `*entries`, and stops once at `enough`. */
static size_t count_rows(const struct leaf *leaf, size_t *entries,
			 size_t enough)
{
	struct span upcoming =
		span_after(buffer_span(&leaf->upcoming), leaf->upcoming_used);
	struct runs repetitions = leaf->repetitions;
	size_t done = MIN(upcoming.len, *entries);
	size_t rows = count_zeros((const uint8_t *)upcoming.data, done);
	uint8_t levels[STEP];

	while (done < *entries && rows <= enough) {
		size_t count = MIN(*entries - done, STEP);

		runs_take_bytes(&repetitions, count, levels);
		if (repetitions.in.failed)
			break; /* reading will say why */
		rows += count_zeros(levels, count);
		done += count;
	}
	*entries = done;
	return MIN(rows, enough);
}

int leaf_fit(struct leaf *leaf, struct leaf_context *context, size_t *rows,
	     struct error *err)
{
	bool is_repeated = leaf->origin->repetition;
	bool has_bytes =
		leaf->wanted && type_held_as(leaf->wanted->type) == HELD_BYTES;
	size_t entries, light;
	int rc;

	if (!is_repeated && !has_bytes)
		return 0;
	rc = leaf_find_entries(leaf, context, err);
	if (rc <= 0)
		return rc;
	entries =
		MIN(leaf->page_left,
		    is_repeated ? HEAVY_BATCH_BYTES / sizeof(int64_t) : *rows);
	*rows = is_repeated ? count_rows(leaf, &entries, *rows) : entries;
	light = entries;
	if (has_bytes && decoder_gives_codes(&leaf->decoder))
		light = fit_dictionary(leaf, entries);
	else if (has_bytes && leaf->decoder.encoding == ENCODING_DELTA_BYTES)
		light = fit_prefixes(leaf->decoder.prefixes, entries);
	if (light < entries)
		*rows = is_repeated ? count_rows(leaf, &light, *rows) : light;
	*rows = MAX(*rows, 1);
	return 0;
}
