#include "model/format/parquet/page_index.h"

#include "model/format/parquet/page.h"

/* The fields of OffsetIndex, PageLocation and ColumnIndex. */
enum {
	OFFSETS_PAGES = 1
};
enum {
	LOCATION_OFFSET = 1,
	LOCATION_FIRST_ROW = 3
};
enum {
	INDEX_NULL_PAGES = 1,
	INDEX_MINS,
	INDEX_MAXES,
	INDEX_NULL_COUNTS = 5,
	INDEX_NAN_COUNTS = 8
};

/* `out` borrows from `bytes`, and is empty if they are no struct. */
static int read_struct(struct file *file, struct file_range range,
		       struct buffer *bytes, struct thrift *out,
		       struct error *err)
{
	struct cursor in;

	TRY(file_read_append(file, range.offset, range.len, bytes, err));
	in = cursor_over(buffer_span(bytes));
	thrift_read(&in, out);
	return 0;
}

/* Each page takes the rest of the chunk, until the next one cuts it short. */
static bool cut(struct page_place *page, uint64_t offset, uint64_t row,
		struct page_place *rest)
{
	uint64_t len = offset - page->bytes.offset;
	uint64_t rows = row - page->rows.begin;

	if (len >= page->bytes.len || rows >= page->rows.end - page->rows.begin)
		return false;
	*rest = (struct page_place){ { offset, page->bytes.len - len },
				     { row, page->rows.end } };
	page->bytes.len = len;
	page->rows.end = row;
	return true;
}

int page_places_read(struct page_places *out, struct file *file,
		     const struct chunk *chunk, struct row_range rows,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	struct page_place front = { chunk->range, rows }, next;
	struct thrift index, location;
	struct cursor in;

	if (!chunk->offset_index.len)
		return 0;
	TRY(read_struct(file, chunk->offset_index, &bytes, &index, err));
	for (size_t n = thrift_list(&index, OFFSETS_PAGES, &in); n; n--) {
		struct page_place *last =
			out->count ? &out->items[out->count - 1] : &front;
		uint64_t offset, row;

		thrift_read(&in, &location);
		offset =
			(uint64_t)thrift_number(&location, LOCATION_OFFSET, -1);
		row = (uint64_t)thrift_number(&location, LOCATION_FIRST_ROW,
					      -1);
		/* Only the first page starts at the first row. */
		if (!cut(last, offset, rows.begin + row, &next) ||
		    (last->rows.begin == last->rows.end) != (last == &front) ||
		    (last != &front && !last->bytes.len)) {
			out->count = 0;
			return 0;
		}
		TRY(vector_add(out, err, next));
	}
	return 0;
}

static int add_page(struct page_list *out, struct row_range rows,
		    const struct statistics_key *key,
		    const struct statistics *statistics, struct error *err)
{
	struct page_bounds page = { rows };

	TRY(statistics_bounds(key, statistics, rows.end - rows.begin,
			      &page.bounds, err));
	return vector_add(out, err, page);
}

static int parse_column_index(struct page_list *out, const struct thrift *index,
			      const struct page_places *places,
			      const struct statistics_key *key,
			      struct error *err)
{
	struct cursor null_pages, mins, maxes, nulls, nans;
	size_t count = places->count;
	bool has_nulls =
		thrift_numbers(index, INDEX_NULL_COUNTS, &nulls) == count;
	bool has_nans = thrift_numbers(index, INDEX_NAN_COUNTS, &nans) == count;

	if (thrift_booleans(index, INDEX_NULL_PAGES, &null_pages) != count ||
	    thrift_strings(index, INDEX_MINS, &mins) != count ||
	    thrift_strings(index, INDEX_MAXES, &maxes) != count)
		return 0;
	for (size_t i = 0; i < count; i++) {
		struct statistics page = { .min = thrift_next_string(&mins) };

		page.max = thrift_next_string(&maxes);
		page.null_count = has_nulls ? cursor_zigzag(&nulls) : -1;
		page.nan_count = has_nans ? cursor_zigzag(&nans) : -1;
		/*
		 * Java calls a page null when it merely has no statistics, so
		 * it takes the count to show that a page has no values.
		 */
		if (thrift_next_boolean(&null_pages)) {
			page.min = page.max = (struct span){ 0 };
			page.null_count =
				page.null_count ? page.null_count : -1;
		}
		if (!key->trust.bounds)
			page.min = page.max = (struct span){ 0 };
		TRY(add_page(out, places->items[i].rows, key, &page, err));
	}
	return 0;
}

static int read_column_index(struct page_list *out, struct file *file,
			     const struct chunk *chunk, struct row_range rows,
			     const struct statistics_key *key,
			     struct error *err)
{
	const struct file_range both[] = { chunk->column_index,
					   chunk->offset_index };
	SCOPED(vector_release) struct page_places places = { 0 };
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	SCOPED(file_release) struct file *view = NULL;
	struct thrift index;

	TRY(file_expect(file, both, COUNT_OF(both), &view, err));
	TRY(read_struct(view, chunk->column_index, &bytes, &index, err));
	TRY(page_places_read(&places, view, chunk, rows, err));
	return parse_column_index(out, &index, &places, key, err);
}

static int read_headers(struct page_list *out, struct file *file,
			const struct chunk *chunk, uint64_t row,
			const struct statistics_key *key, struct error *err)
{
	SCOPED(page_stream_release) struct page_stream pages = { 0 };
	struct page page;
	int rc;

	TRY(page_stream_init(&pages, chunk, err));
	while ((rc = page_peek(&pages, file, &page, err)) > 0) {
		struct row_range rows = { row, row + page.entry_count };
		struct statistics statistics;
		struct thrift raw;

		if (page.kind != PAGE_DICTIONARY && page.entry_count) {
			page_statistics(&page, &raw);
			if (!raw.present && !out->count)
				return 0; /* nor will the others have any */
			statistics = statistics_parse(&raw, key->trust);
			TRY(add_page(out, rows, key, &statistics, err));
			row = rows.end;
		}
		TRY(page_pass(&pages, &page, err));
	}
	return rc;
}

int page_bounds_read(struct page_list *out, struct file *file,
		     const struct chunk *chunk, struct row_range rows,
		     const struct statistics_key *key, struct error *err)
{
	if (chunk->column_index.len && chunk->offset_index.len)
		return read_column_index(out, file, chunk, rows, key, err);
	/* From remote storage, each header would take a request. */
	if (key->trust.page_headers && !file->ops->expect)
		return read_headers(out, file, chunk, rows.begin, key, err);
	return 0;
}
