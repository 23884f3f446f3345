#include "model/format/parquet/leaf_pages.h"

#include <inttypes.h>

#include "model/base/limits.h"

#define UPCOMING_ENTRIES 1024
#define SKIPPED_ROWS 1024 /* at a time */

int leaf_init(struct leaf *leaf, const struct origin *origin,
	      const struct field *wanted, const struct chunk *chunk,
	      struct error *err)
{
	*leaf = (struct leaf){
		.origin = origin,
		.wanted = wanted,
		.chunk = *chunk,
		.entries_wanted = chunk->entry_count,
		.chunk_left = chunk->entry_count,
		.decoder.stored = origin->stored,
	};
	if (wanted && origin->stored.physical == PHYSICAL_INT96)
		leaf->decoder.stored.type.scale =
			wanted->type.scale == 9 ? 9 : 6;
	return page_stream_init(&leaf->pages, chunk, err);
}

/* Decodes `count` levels, and gives how many of them are `highest`. */
static int take_levels(struct runs *runs, size_t count, uint8_t highest,
		       uint8_t *out, struct error *err)
{
	uint8_t greatest = 0;
	int matches = 0;

	if (!highest || runs_skip_equal(runs, count, highest)) {
		memset(out, highest, count);
		return (int)count;
	}
	runs_take_bytes(runs, count, out);
	if (runs->in.failed)
		return error_damaged(err, "a page's levels are cut short");
	for (size_t i = 0; i < count; i++) {
		greatest = MAX(greatest, out[i]);
		matches += out[i] == highest;
	}
	if (greatest > highest)
		return error_damaged(err, "a level is %u, and the highest %u",
				     greatest, highest);
	return matches;
}

/* A batch keeps codes for as long as it holds nothing else. */
static int take_coded(struct leaf *leaf, struct leaf_context *context,
		      size_t count, struct column *out, struct error *err)
{
	struct buffer *codes = &context->codes;
	uint64_t greatest;

	if (!leaf->dictionary_len)
		return error_damaged(err, "its dictionary is missing or empty");
	if (!out->values.len && !page_is_deferred(&leaf->pages) &&
	    dictionary_pays(leaf->dictionary, leaf->entries_wanted))
		out->dictionary = dictionary_ref(leaf->dictionary);
	codes->len = 0;
	TRY(decoder_take_codes(&leaf->decoder, count,
			       out->dictionary ? &out->values : codes,
			       &greatest, err));
	if (greatest >= leaf->dictionary_len)
		return error_damaged(err,
				     "a page uses entry %" PRIu64
				     " of a dictionary of %zu",
				     greatest, leaf->dictionary_len);
	if (out->dictionary)
		return 0;
	if (!leaf->dictionary || greatest >= leaf->dictionary->entries.count)
		TRY(leaf_complete_dictionary(leaf, context, err));
	return column_gather(out, leaf->wanted->type,
			     &leaf->dictionary->entries, buffer_items(codes),
			     count, err);
}

/* Takes the definitions and the values of this page's next entries. */
static int take_entries(struct leaf *leaf, struct leaf_context *context,
			size_t count, struct column *out, struct error *err)
{
	struct levels *levels = &leaf->levels;
	uint8_t *definitions;
	int values;

	if (count > LIMIT_BATCH_VALUES - levels->count)
		return error_limit(err, "the number of values in one batch",
				   LIMIT_BATCH_VALUES);
	definitions = buffer_extend(&levels->definitions, count);
	if (!definitions)
		return error_memory(err);
	values = take_levels(&leaf->definitions, count,
			     leaf->origin->definition, definitions, err);
	TRY(values);
	leaf->page_left -= count;
	levels->count += count;
	levels->value_count += (size_t)values;
	if (!values || !leaf->wanted)
		return 0;
	if (!out)
		return decoder_skip(&leaf->decoder, (size_t)values,
				    &context->scratch, err);
	if (decoder_gives_codes(&leaf->decoder))
		return take_coded(leaf, context, (size_t)values, out, err);
	TRY(column_flatten(out, leaf->wanted->type, err));
	return leaf_decode(&leaf->decoder, leaf->wanted->type, context,
			   (size_t)values, out, err);
}

static int refill_upcoming(struct leaf *leaf, struct error *err)
{
	size_t count = MIN(leaf->page_left, UPCOMING_ENTRIES);
	uint8_t *room = buffer_resize(&leaf->upcoming, count);

	if (!room)
		return error_memory(err);
	leaf->upcoming_used = 0;
	return take_levels(&leaf->repetitions, count, leaf->origin->repetition,
			   room, err);
}

/*
 * Takes repetition levels of this page, beginning at most `*rows` rows and
 * counting them off. Gives how many, which is 0 only before a row too many.
 */
static int take_repetitions(struct leaf *leaf, size_t *rows, struct error *err)
{
	size_t count = 0, rows_left = *rows;
	struct span upcoming;

	if (leaf->upcoming_used == leaf->upcoming.len)
		TRY(refill_upcoming(leaf, err));
	upcoming =
		span_after(buffer_span(&leaf->upcoming), leaf->upcoming_used);
	if (!leaf->is_in_row && upcoming.data[0])
		return error_damaged(err, "it starts in the middle of a row");
	while (count < upcoming.len && (rows_left || upcoming.data[count]))
		rows_left -= !upcoming.data[count++];
	leaf->is_in_row = true;
	leaf->row += *rows - rows_left;
	*rows = rows_left;
	leaf->upcoming_used += count;
	buffer_append(&leaf->levels.repetitions, upcoming.data, count);
	TRY(buffer_check(&leaf->levels.repetitions, err));
	return (int)count;
}

/* Takes some of the entries of `*rows` rows. Gives 0 once there are no more. */
static int take_some(struct leaf *leaf, struct leaf_context *context,
		     size_t *rows, struct column *out, struct error *err)
{
	int count;

	/* Without an offset index, a list may go on in the next page. */
	if (!*rows && (!leaf->origin->repetition ||
		       (leaf->places.count && !leaf->page_left)))
		return 0;
	count = leaf_find_entries(leaf, context, err);
	if (count <= 0)
		return count;
	if (leaf->origin->repetition) {
		count = take_repetitions(leaf, rows, err);
	} else {
		count = (int)MIN(*rows, leaf->page_left);
		*rows -= (size_t)count;
		leaf->row += (size_t)count;
	}
	if (count > 0)
		TRY(take_entries(leaf, context, (size_t)count, out, err));
	return count;
}

static void clear_levels(struct levels *levels)
{
	levels->count = levels->value_count = 0;
	levels->repetitions.len = levels->definitions.len = 0;
}

static int too_few_rows(struct error *err)
{
	return error_damaged(err, "it has fewer rows than are recorded");
}

int leaf_skip(struct leaf *leaf, struct leaf_context *context, uint64_t row,
	      struct error *err)
{
	int rc;

	TRY(leaf_pass_pages(leaf, context, row, err));
	do {
		size_t rows = MIN(row - leaf->row, SKIPPED_ROWS);

		clear_levels(&leaf->levels);
		rc = take_some(leaf, context, &rows, NULL, err);
	} while (rc > 0);
	return rc == 0 && leaf->row < row ? too_few_rows(err) : rc;
}

int leaf_read(struct leaf *leaf, struct leaf_context *context, size_t rows,
	      struct column *out, struct error *err)
{
	struct levels *levels = &leaf->levels;
	int rc;

	clear_levels(levels);
	do
		rc = take_some(leaf, context, &rows, out, err);
	while (rc > 0);
	TRY(rc);
	if (rows)
		return too_few_rows(err);
	if (!leaf->wanted)
		return 0;
	TRY(levels_mark_nulls(levels, leaf->origin, out, err));
	return column_spread(out,
			     out->dictionary ? sizeof(uint64_t) :
					       column_width(leaf->wanted->type),
			     err);
}

void leaf_release(struct leaf *leaf)
{
	buffer_release(&leaf->levels.repetitions);
	buffer_release(&leaf->levels.definitions);
	buffer_release(&leaf->upcoming);
	vector_release(&leaf->places);
	page_stream_release(&leaf->pages);
	decoder_release(&leaf->decoder);
	dictionary_unref(leaf->dictionary);
}

void leaf_context_release(struct leaf_context *context)
{
	file_unref(context->source.file);
	buffer_release(&context->source.scratch);
	decoder_scratch_release(&context->scratch);
	buffer_release(&context->codes);
	column_release(&context->unconverted);
}
