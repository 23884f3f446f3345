#include "model/format/parquet/leaf_pages.h"

int leaf_decode(struct decoder *decoder, struct type to,
		struct leaf_context *context, size_t count, struct column *out,
		struct error *err)
{
	struct type from = decoder->stored.type;
	/* Conversion takes a whole column: keep earlier values out of it. */
	bool apart = out->values.len && type_held_as(from) <= HELD_WIDE;
	struct column *into = apart ? &context->unconverted : out;

	column_clear(&context->unconverted);
	TRY(decoder_take(decoder, count, &context->scratch, into, err));
	TRY(column_convert(into, from, to, err));
	if (apart)
		buffer_put(&out->values, buffer_span(&into->values));
	return buffer_check(&out->values, err);
}

/* Makes the dictionary of the first `count` values in `plain`. */
static int load_entries(struct leaf *leaf, struct leaf_context *context,
			struct span plain, size_t count, struct error *err)
{
	SCOPED(column_release) struct column entries = { count };
	SCOPED(decoder_release)
	struct decoder decoder = { leaf->decoder.stored };
	struct type type = leaf->wanted->type;

	dictionary_unref(leaf->dictionary);
	leaf->dictionary = NULL;
	if (!count)
		return 0;
	/* Booleans take a bit each, but there are only two of them. */
	if (count > MAX(plain.len, 2))
		return error_damaged(err, "a dictionary is cut short");
	if (type_held_as(type) == HELD_BYTES)
		TRY(column_reserve_bytes(&entries, plain.len, err));
	TRY(decoder_begin(&decoder, ENCODING_PLAIN, plain, err));
	TRY(leaf_decode(&decoder, type, context, count, &entries, err));
	return dictionary_new(&leaf->dictionary, type, &entries, err);
}

/* The page has been peeked at in `pages`. */
static int load_dictionary(struct leaf *leaf, struct leaf_context *context,
			   struct page_stream *pages, struct page *page,
			   struct error *err)
{
	size_t count = leaf->dictionary_len = page->entry_count;

	if (page->encoding != ENCODING_PLAIN &&
	    page->encoding != ENCODING_PLAIN_DICTIONARY)
		return encoding_refuse(page->encoding, "dictionaries", err);
	TRY(page_load(pages, &context->source, page, err));
	if (page_is_deferred(pages) && pages == &leaf->pages)
		count = decoder_count_plain(&leaf->decoder, page->bytes, count);
	else if (page_is_deferred(pages))
		TRY(page_take_deferred(pages, &context->source, &page->bytes,
				       err));
	TRY(load_entries(leaf, context, page->bytes, count, err));
	/* Pages of codes are far smaller, and every column would keep this. */
	buffer_release(&pages->unpacked);
	return 0;
}

/* Writers give up on a large dictionary, so later pages may never need it. */
static int meet_dictionary(struct leaf *leaf, struct leaf_context *context,
			   struct page *page, bool can_wait, struct error *err)
{
	if (leaf->has_dictionary_page ||
	    leaf->chunk_left < leaf->chunk.entry_count)
		return error_damaged(err, "a dictionary is not the first page");
	leaf->has_dictionary_page = true;
	if (leaf->wanted && !can_wait)
		return load_dictionary(leaf, context, &leaf->pages, page, err);
	leaf->unread_dictionary = page->range;
	return page_pass(&leaf->pages, page, err);
}

int leaf_fetch_dictionary(struct leaf *leaf, struct leaf_context *context,
			  struct file_range range, struct error *err)
{
	SCOPED(page_stream_release)
	struct page_stream pages = { range, leaf->pages.codec };
	struct page page;
	int rc = page_peek(&pages, context->source.file, &page, err);

	leaf->unread_dictionary.len = 0;
	if (rc <= 0 || page.kind != PAGE_DICTIONARY)
		return MIN(rc, 0);
	return load_dictionary(leaf, context, &pages, &page, err);
}

int leaf_complete_dictionary(struct leaf *leaf, struct leaf_context *context,
			     struct error *err)
{
	struct span plain;

	TRY(page_take_deferred(&leaf->pages, &context->source, &plain, err));
	return load_entries(leaf, context, plain, leaf->dictionary_len, err);
}

/* Splits one kind of level, which goes up to `highest`, off the page. */
static int begin_levels(struct runs *out, const struct page *page,
			struct page_levels levels, unsigned highest,
			struct cursor *in, struct error *err)
{
	unsigned width = highest ? 32 - (unsigned)__builtin_clz(highest) : 0;

	if (page->kind == PAGE_DATA_V2 || !highest)
		*out = runs_over(cursor_take(in, levels.len), width);
	else if (levels.encoding == ENCODING_RLE)
		*out = runs_over(cursor_take(in, cursor_little(in, 4)), width);
	else if (levels.encoding == ENCODING_BIT_PACKED)
		*out = runs_over_bits(
			cursor_take(in, (page->entry_count * width + 7) / 8),
			width, true);
	else
		return encoding_refuse(levels.encoding, "levels", err);
	if (in->failed)
		return error_damaged(err, "a page's levels are cut short");
	return 0;
}

static int too_many_rows(struct error *err)
{
	return error_damaged(err, "it has more rows than are recorded");
}

static int count_entries(struct leaf *leaf, const struct page *page,
			 struct error *err)
{
	if (page->entry_count > leaf->chunk_left)
		return error_damaged(err,
				     "it has more values than are recorded");
	leaf->chunk_left -= page->entry_count;
	return 0;
}

/* For a data page that has been peeked at. */
static int begin_page(struct leaf *leaf, struct leaf_context *context,
		      struct page *page, struct error *err)
{
	struct cursor in;

	TRY(page_load(&leaf->pages, &context->source, page, err));
	TRY(count_entries(leaf, page, err));
	in = cursor_over(page->bytes);
	leaf->page_left = page->entry_count;
	TRY(begin_levels(&leaf->repetitions, page, page->repetitions,
			 leaf->origin->repetition, &in, err));
	TRY(begin_levels(&leaf->definitions, page, page->definitions,
			 leaf->origin->definition, &in, err));
	if (!leaf->wanted)
		return 0;
	TRY(decoder_begin(&leaf->decoder, page->encoding, cursor_rest(&in),
			  err));
	if (!decoder_gives_codes(&leaf->decoder) ||
	    !leaf->unread_dictionary.len)
		return 0;
	return leaf_fetch_dictionary(leaf, context, leaf->unread_dictionary,
				     err);
}

/* The offset index has pages begin with rows, and says with which. */
static int turn_to_place(struct leaf *leaf, struct leaf_context *context,
			 struct error *err)
{
	const struct page_place *place =
		&leaf->places.items[leaf->next_place++];
	struct page page;
	int rc;

	page_stream_move(&leaf->pages, place->bytes);
	while ((rc = page_peek(&leaf->pages, context->source.file, &page,
			       err)) > 0 &&
	       (page.kind == PAGE_DICTIONARY || !page.entry_count))
		TRY(page_pass(&leaf->pages, &page, err));
	TRY(rc);
	if (!rc || leaf->row != place->rows.begin ||
	    (!leaf->origin->repetition &&
	     page.entry_count != place->rows.end - place->rows.begin))
		return error_damaged(err,
				     "its offset index does not fit its pages");
	leaf->is_in_row = false;
	return begin_page(leaf, context, &page, err);
}

/* Outside lists, a page's header tells how many rows it has. */
static int turn_page(struct leaf *leaf, struct leaf_context *context,
		     uint64_t unwanted_rows, struct error *err)
{
	struct page page;
	int rc = page_peek(&leaf->pages, context->source.file, &page, err);

	TRY(rc);
	if (rc == 0)
		return error_damaged(err,
				     "it has fewer values than are recorded");
	if (page.kind == PAGE_DICTIONARY)
		return meet_dictionary(leaf, context, &page, unwanted_rows > 0,
				       err);
	if (page.entry_count > unwanted_rows)
		return begin_page(leaf, context, &page, err);
	TRY(count_entries(leaf, &page, err));
	leaf->row += page.entry_count;
	return page_pass(&leaf->pages, &page, err);
}

static bool has_pages(const struct leaf *leaf)
{
	return leaf->places.count ? leaf->next_place < leaf->places.count :
				    leaf->chunk_left > 0;
}

int leaf_find_entries(struct leaf *leaf, struct leaf_context *context,
		      struct error *err)
{
	while (!leaf->page_left && has_pages(leaf))
		TRY(leaf->places.count ? turn_to_place(leaf, context, err) :
					 turn_page(leaf, context, 0, err));
	return leaf->page_left > 0;
}

static void leave_page(struct leaf *leaf, uint64_t next_row)
{
	leaf->row = next_row;
	leaf->page_left = leaf->upcoming.len = leaf->upcoming_used = 0;
	leaf->decoder.previous.len = 0;
}

int leaf_pass_pages(struct leaf *leaf, struct leaf_context *context,
		    uint64_t row, struct error *err)
{
	const struct page_place *places = leaf->places.items;

	if (leaf->places.count) {
		if (!has_pages(leaf) ||
		    row < places[leaf->next_place].rows.begin)
			return 0;
		while (row >= places[leaf->next_place].rows.end)
			leaf->next_place++;
		leave_page(leaf, places[leaf->next_place].rows.begin);
		return 0;
	}
	if (leaf->origin->repetition || leaf->pages_build_on_another ||
	    row < leaf->row + leaf->page_left)
		return 0;
	leave_page(leaf, leaf->row + leaf->page_left);
	while (!leaf->page_left && leaf->row < row && has_pages(leaf))
		TRY(turn_page(leaf, context, row - leaf->row, err));
	return 0;
}

int leaf_finish(struct leaf *leaf, struct leaf_context *context,
		struct error *err)
{
	struct page page;
	int rc;

	if (leaf->page_left || has_pages(leaf))
		return too_many_rows(err);
	/* Damage to the front of a packed page may show only at its end. */
	if (leaf->wanted && page_is_deferred(&leaf->pages))
		TRY(leaf_complete_dictionary(leaf, context, err));
	while ((rc = page_next(&leaf->pages, &context->source, &page, err)) > 0)
		if (page.entry_count)
			return too_many_rows(err);
	/* Bytes that are no page hold no rows: other readers never see them. */
	return rc == -EBADMSG ? 0 : rc;
}
