#include "model/format/parquet/footer.h"

#include <inttypes.h>

#include "model/base/limits.h"
#include "model/format/parquet/ids.h"
#include "model/format/parquet/page.h"

#define TAIL_BYTES (64 * KIB)
#define MAGIC_BYTES 4
#define TRAILER_BYTES 8 /* the footer's length, and the magic */

/* The fields of PageEncodingStats. */
enum {
	PAGES_KIND = 1,
	PAGES_ENCODING
};

static int parse_trailer(struct span tail, uint64_t file_bytes, size_t *len,
			 struct error *err)
{
	struct cursor trailer;

	if (span_ends(tail, SPAN("PARE")))
		return error_set(err, -ENOTSUP,
				 "encrypted Parquet files are not supported");
	if (tail.len < MAGIC_BYTES + TRAILER_BYTES ||
	    !span_ends(tail, SPAN("PAR1")))
		return error_damaged(err, "it does not end in PAR1: it is cut "
					  "short, or is not Parquet");
	trailer = cursor_over(span_after(tail, tail.len - TRAILER_BYTES));
	*len = cursor_little(&trailer, 4);
	if (*len + MAGIC_BYTES + TRAILER_BYTES > file_bytes)
		return error_damaged(
			err, "a footer of %zu bytes does not fit the file",
			*len);
	if (*len > LIMIT_FOOTER_BYTES)
		return error_limit(err, "the footer's size",
				   LIMIT_FOOTER_BYTES);
	return 0;
}

static int fetch(struct footer *footer, struct file *file, struct error *err)
{
	SCOPED(buffer_release) struct buffer tail = { 0 };
	size_t len, have;

	TRY(file_read_tail(file, TAIL_BYTES, &tail, err));
	TRY(parse_trailer(buffer_span(&tail), file->size, &len, err));
	footer->offset = file->size - TRAILER_BYTES - len;
	tail.len -= TRAILER_BYTES;
	have = MIN(len, tail.len);
	if (have < len)
		TRY(file_read_append(file, footer->offset, len - have,
				     &footer->bytes, err));
	buffer_put(&footer->bytes,
		   span_after(buffer_span(&tail), tail.len - have));
	return buffer_check(&footer->bytes, err);
}

static int add_chunks(struct footer *footer, const struct thrift *group,
		      bool has_rows, struct error *err)
{
	struct cursor in;
	size_t count = thrift_list(group, GROUP_CHUNKS, &in);

	if (has_rows && count != footer->schema.leaf_count)
		return error_damaged(
			err, "a row group has %zu columns, and the schema %zu",
			count, footer->schema.leaf_count);
	for (size_t i = 0; i < count; i++) {
		struct span bytes = cursor_rest(&in);
		struct thrift chunk, meta;

		thrift_read(&in, &chunk);
		bytes.len -= cursor_left(&in);
		if (!thrift_has(&chunk, CHUNK_META) &&
		    !thrift_has(&chunk, CHUNK_CRYPTO))
			return error_damaged(err,
					     "a column chunk has no metadata");
		if (has_rows) {
			TRY(vector_add(&footer->chunks, err, bytes));
			continue;
		}
		thrift_child(&chunk, CHUNK_META, &meta);
		if (thrift_number(&meta, META_ENTRIES, 0))
			return error_damaged(
				err, "a row group without rows has values");
	}
	return 0;
}

static int add_groups(struct footer *footer, const struct thrift *file,
		      struct error *err)
{
	int64_t recorded = thrift_number(file, FILE_ROWS, 0), total = 0;
	struct cursor in;

	if (!thrift_has(file, FILE_GROUPS))
		return error_damaged(err, "the footer lists no row groups");
	TRY(vector_add(&footer->group_starts, err, 0));
	for (size_t n = thrift_list(file, FILE_GROUPS, &in); n; n--) {
		struct thrift group;
		int64_t rows;

		thrift_read(&in, &group);
		rows = thrift_number(&group, GROUP_ROWS, -1);
		if (rows < 0 || __builtin_add_overflow(total, rows, &total))
			return error_damaged(
				err, "a row group's row count is not valid");
		TRY(add_chunks(footer, &group, rows > 0, err));
		if (rows)
			TRY(vector_add(&footer->group_starts, err,
				       (uint64_t)total));
	}
	/* Some writers leave the total at 0. */
	if (recorded && recorded != total)
		return error_damaged(err,
				     "the footer counts %" PRId64
				     " rows, and its row groups %" PRId64,
				     recorded, total);
	return 0;
}

static int add_orders(struct footer *footer, const struct thrift *file,
		      struct arena *arena, struct error *err)
{
	struct cursor in;
	size_t count = footer->schema.leaf_count;
	bool fits = thrift_list(file, FILE_ORDERS, &in) == count;
	uint8_t *orders;

	if (!thrift_has(file, FILE_ORDERS))
		return 0;
	footer->orders = orders = arena_array(arena, count, sizeof(*orders));
	if (!orders)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		struct thrift order;
		unsigned choice;

		thrift_read(&in, &order);
		choice = fits ? thrift_choice(&order) : 0;
		orders[i] = (uint8_t)(choice ? MIN(choice, ORDER_STRANGE) :
					       ORDER_STRANGE);
	}
	return 0;
}

int footer_read(struct footer *footer, struct file *file, struct arena *arena,
		struct error *err)
{
	struct thrift metadata;
	struct cursor in;
	size_t count;

	TRY(fetch(footer, file, err));
	in = cursor_over(buffer_span(&footer->bytes));
	thrift_read(&in, &metadata);
	if (in.failed)
		return error_damaged(err, "the footer is corrupt");
	count = thrift_list(&metadata, FILE_SCHEMA, &in);
	TRY(file_schema_parse(&footer->schema, in, count, arena, err));
	footer->created_by = thrift_string(&metadata, FILE_CREATED_BY);
	TRY(add_orders(footer, &metadata, arena, err));
	return add_groups(footer, &metadata, err);
}

void footer_release(struct footer *footer)
{
	buffer_release(&footer->bytes);
	vector_release(&footer->group_starts);
	vector_release(&footer->chunks);
}

static int locate(const struct thrift *meta, uint64_t end,
		  struct file_range *out, struct error *err)
{
	int64_t data = thrift_number(meta, META_DATA_OFFSET, -1);
	int64_t dictionary = thrift_number(meta, META_DICTIONARY_OFFSET, 0);

	/* Some writers record 0 for a dictionary that is not there. */
	out->offset = (uint64_t)(dictionary > 0 ? MIN(dictionary, data) : data);
	out->len = (uint64_t)thrift_number(meta, META_SIZE, -1);
	if (out->offset < MAGIC_BYTES || out->offset > end ||
	    out->len > end - out->offset)
		return error_damaged(err, "its pages lie outside the file");
	return 0;
}

/* The two are as recorded. Empty unless they lie before `end`. */
static struct file_range range_before(int64_t offset, int64_t len, uint64_t end)
{
	if (offset < MAGIC_BYTES || (uint64_t)offset > end || len < 0 ||
	    (uint64_t)len > end - (uint64_t)offset)
		return (struct file_range){ 0 };
	return (struct file_range){ (uint64_t)offset, (uint64_t)len };
}

static struct file_range locate_index(const struct thrift *chunk, unsigned id,
				      uint64_t end)
{
	int64_t len = thrift_number(chunk, id + 1, 0);

	return range_before(thrift_number(chunk, id, 0),
			    len > (int64_t)LIMIT_FOOTER_BYTES ? 0 : len, end);
}

static void locate_extras(const struct thrift *chunk, const struct thrift *meta,
			  uint64_t end, struct chunk *out)
{
	uint64_t data = (uint64_t)thrift_number(meta, META_DATA_OFFSET, 0);
	int64_t bloom = thrift_number(meta, META_BLOOM_OFFSET, 0);
	int64_t to_end = bloom > 0 ? (int64_t)end - bloom : 0;

	out->dictionary_bytes = MIN(data - out->range.offset, out->range.len);
	out->column_index = locate_index(chunk, CHUNK_COLUMN_INDEX, end);
	out->offset_index = locate_index(chunk, CHUNK_OFFSET_INDEX, end);
	out->bloom_filter = range_before(
		bloom, thrift_number(meta, META_BLOOM_LENGTH, to_end), end);
}

int footer_chunk(const struct footer *footer, size_t group, size_t leaf,
		 struct chunk *out, struct error *err)
{
	const struct leaf_type *stored = &footer->schema.leaves[leaf]->stored;
	struct cursor in = cursor_over(
		footer->chunks.items[group * footer->schema.leaf_count + leaf]);
	struct thrift chunk, meta;

	thrift_read(&in, &chunk);
	if (thrift_has(&chunk, CHUNK_CRYPTO))
		return error_set(err, -ENOTSUP,
				 "encrypted columns are not supported");
	if (thrift_string(&chunk, CHUNK_PATH).len)
		return error_set(err, -ENOTSUP,
				 "columns in other files are not supported");
	thrift_child(&chunk, CHUNK_META, &meta);
	if (stored->type.kind != TYPE_UNSUPPORTED &&
	    thrift_number(&meta, META_PHYSICAL, -1) != stored->physical)
		return error_damaged(err, "its type is not the schema's");
	out->codec = thrift_number(&meta, META_CODEC, -1);
	out->entry_count = (uint64_t)thrift_number(&meta, META_ENTRIES, 0);
	TRY(locate(&meta, footer->offset, &out->range, err));
	out->meta = chunk.fields[CHUNK_META].bytes;
	locate_extras(&chunk, &meta, footer->offset, out);
	return 0;
}

static void parse_meta(const struct chunk *chunk, struct thrift *out)
{
	struct cursor in = cursor_over(chunk->meta);

	thrift_read(&in, out);
}

void chunk_statistics(const struct chunk *chunk, struct thrift *out)
{
	struct thrift meta;

	parse_meta(chunk, &meta);
	thrift_child(&meta, META_STATISTICS, out);
}

/* The highest bit stands for all that we do not know. */
static uint32_t encoding_bit(int64_t encoding)
{
	return 1U << MIN((uint64_t)encoding, 31);
}

uint32_t chunk_encodings(const struct chunk *chunk)
{
	uint32_t encodings = 0;
	struct thrift meta;
	struct cursor in;

	parse_meta(chunk, &meta);
	for (size_t n = thrift_numbers(&meta, META_ENCODINGS, &in); n; n--)
		encodings |= encoding_bit(cursor_zigzag(&in));
	return encodings;
}

bool chunk_is_all_codes(const struct chunk *chunk)
{
	const uint32_t old_codes = encoding_bit(ENCODING_PLAIN_DICTIONARY);
	uint32_t used = 0;
	struct thrift meta, pages;
	struct cursor in;

	parse_meta(chunk, &meta);
	for (size_t n = thrift_list(&meta, META_PAGE_COUNTS, &in); n; n--) {
		thrift_read(&in, &pages);
		if (thrift_number(&pages, PAGES_KIND, -1) != PAGE_DICTIONARY)
			used |= encoding_bit(
				thrift_number(&pages, PAGES_ENCODING, -1));
	}
	if (used)
		return !(used &
			 ~(old_codes | encoding_bit(ENCODING_DICTIONARY)));
	/* The list tells less: a newer dictionary's own page is PLAIN. */
	return (chunk_encodings(chunk) & ~encoding_bit(ENCODING_RLE) &
		~encoding_bit(ENCODING_BIT_PACKED)) == old_codes;
}
