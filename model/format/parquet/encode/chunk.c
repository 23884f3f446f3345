#include "model/format/parquet/encode/chunk.h"

#include "model/base/limits.h"
#include "model/format/parquet/encode/runs.h"
#include "model/format/parquet/ids.h"
#include "model/format/parquet/page.h"

void chunk_writer_init(struct chunk_writer *w, struct target *leaf,
		       struct page_sink *sink, struct loose_chunk *chunk)
{
	*w = (struct chunk_writer){
		.sink = sink,
		.chunk = chunk,
		.plain.leaf = leaf,
		.dictionary.max_bytes = sink->page_bytes,
		.gives_codes = leaf->origin.stored.physical != PHYSICAL_BOOLEAN,
	};
	chunk->codec = COMPRESSION_NONE;
	chunk->encodings = 1U << ENCODING_RLE;
}

static void put_header(struct buffer *out, const struct page *page, size_t len)
{
	struct thrift_writer w = { out }, part;

	thrift_put_i32(&w, HEADER_KIND, page->kind);
	thrift_put_i32(&w, HEADER_UNPACKED_SIZE, (int64_t)len);
	thrift_put_i32(&w, HEADER_PACKED_SIZE, (int64_t)len);
	part = thrift_put_struct(&w, HEADER_PARTS + page->kind);
	thrift_put_i32(&part, V1_ENTRIES, (int64_t)page->entry_count);
	thrift_put_i32(&part, V1_ENCODING, page->encoding);
	if (page->kind == PAGE_DATA) {
		thrift_put_i32(&part, V1_DEFINITIONS, ENCODING_RLE);
		thrift_put_i32(&part, V1_REPETITIONS, ENCODING_RLE);
	}
	thrift_end(&part);
	thrift_end(&w);
}

static int write_piece(struct chunk_writer *w, struct span bytes,
		       struct error *err)
{
	struct file_range range = { .len = bytes.len };

	if (!bytes.len)
		return 0;
	TRY(spill_add(w->sink->spill, bytes, &range.offset, err));
	w->chunk->unpacked_bytes += bytes.len;
	return vector_add(&w->chunk->pages, err, range);
}

/* The page goes on with `rest`, which is then a piece of its own, uncopied. */
static int write_page(struct chunk_writer *w, const struct page *page,
		      struct span rest, struct error *err)
{
	struct buffer *front = &w->sink->front;

	if (page->bytes.len + rest.len > LIMIT_BATCH_BYTES)
		return error_limit(err, "a page's size", LIMIT_BATCH_BYTES);
	w->chunk->encodings |= 1U << page->encoding;
	front->len = 0;
	put_header(front, page, page->bytes.len + rest.len);
	buffer_put(front, page->bytes);
	TRY(buffer_check(front, err));
	TRY(write_piece(w, buffer_span(front), err));
	return write_piece(w, rest, err);
}

static int write_data_page(struct chunk_writer *w, struct error *err)
{
	const struct origin *origin = &w->plain.leaf->origin;
	struct page page = { PAGE_DATA, w->entry_count, ENCODING_PLAIN };
	struct buffer *runs = &w->sink->runs;
	struct span plain = { 0 };

	if (!w->entry_count)
		return 0;
	runs->len = 0;
	if (origin->repetition)
		runs_put_levels(runs, buffer_span(&w->repetitions),
				origin->repetition);
	if (origin->definition)
		runs_put_levels(runs, buffer_span(&w->definitions),
				origin->definition);
	if (origin->stored.physical == PHYSICAL_BOOLEAN) {
		runs_put_bits(runs, buffer_span(&w->values));
	} else if (w->gives_codes && w->dictionary.entries.count) {
		page.encoding = ENCODING_DICTIONARY;
		runs_put_codes(runs, buffer_items(&w->values),
			       w->values.len / sizeof(uint16_t),
			       (unsigned)w->dictionary.entries.count - 1);
	} else {
		plain = buffer_span(&w->values);
	}
	TRY(buffer_check(runs, err));
	page.bytes = buffer_span(runs);
	w->entry_count = 0;
	w->repetitions.len = w->definitions.len = w->values.len = 0;
	return write_page(w, &page, plain, err);
}

/* It is the last page to be whole, but comes first in the chunk. */
static int write_dictionary_page(struct chunk_writer *w, struct error *err)
{
	struct page page = { PAGE_DICTIONARY, w->dictionary.entries.count,
			     ENCODING_PLAIN,
			     .bytes = buffer_span(&w->dictionary.page) };
	size_t before = w->chunk->pages.count;
	struct file_range *pages, range;

	TRY(write_page(w, &page, (struct span){ 0 }, err));
	pages = w->chunk->pages.items;
	range = pages[before];
	memmove(pages + 1, pages, before * sizeof(range));
	pages[0] = range;
	w->chunk->dictionary_bytes = range.len;
	return 0;
}

static int add_plain(struct chunk_writer *w, const struct column *column,
		     const uint32_t *slots, size_t count, struct error *err)
{
	SCOPED(pointer_release) uint32_t *entries = NULL;
	const uint64_t *codes;

	if (!column->dictionary)
		return plain_put(&w->plain, column, slots, count, &w->values,
				 err);
	entries = calloc(count, sizeof(*entries));
	if (!entries)
		return error_memory(err);
	codes = buffer_items(&column->values);
	for (size_t i = 0; i < count; i++)
		entries[i] = (uint32_t)codes[slots[i]];
	return plain_put(&w->plain, &column->dictionary->entries, entries,
			 count, &w->values, err);
}

static int add_values(struct chunk_writer *w, const struct column *column,
		      const uint32_t *slots, size_t count, struct error *err)
{
	if (w->gives_codes) {
		int rc = dictionary_put_codes(&w->dictionary, &w->plain, column,
					      slots, count, &w->values, err);

		if (rc)
			return rc;
		TRY(write_data_page(w, err));
		w->gives_codes = false;
	}
	return add_plain(w, column, slots, count, err);
}

int chunk_writer_add(struct chunk_writer *w, const struct entries *entries,
		     const struct column *column, struct error *err)
{
	if (entries->slot_count)
		TRY(add_values(w, column, entries->slots, entries->slot_count,
			       err));
	if (entries->repetitions)
		buffer_append(&w->repetitions, entries->repetitions,
			      entries->count);
	buffer_append(&w->definitions, entries->definitions, entries->count);
	TRY(buffer_check(&w->repetitions, err));
	TRY(buffer_check(&w->definitions, err));
	w->entry_count += entries->count;
	w->value_count += entries->slot_count;
	w->chunk->entry_count += entries->count;
	if (w->entry_count + w->values.len < w->sink->page_bytes)
		return 0;
	return write_data_page(w, err);
}

int chunk_writer_finish(struct chunk_writer *w, struct error *err)
{
	struct chunk_summary summary = {
		.bounds = plain_bounds(&w->plain),
		.are_exact = true,
		.null_count = (int64_t)(w->chunk->entry_count - w->value_count),
	};

	TRY(write_data_page(w, err));
	if (w->chunk->encodings >> ENCODING_DICTIONARY & 1)
		TRY(write_dictionary_page(w, err));
	return loose_chunk_describe(w->chunk, &w->plain.leaf->origin.stored,
				    summary, err);
}

void chunk_writer_release(struct chunk_writer *w)
{
	plain_writer_release(&w->plain);
	dictionary_writer_release(&w->dictionary);
	buffer_release(&w->repetitions);
	buffer_release(&w->definitions);
	buffer_release(&w->values);
}

void page_sink_release(struct page_sink *sink)
{
	buffer_release(&sink->runs);
	buffer_release(&sink->front);
}
