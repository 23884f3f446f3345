/*
 * The filter is an array of blocks. A value's hash picks one block and sets a
 * bit in each of its eight words, so only that block has to be read.
 */
#include "model/format/parquet/bloom.h"

#include <math.h>
#include <xxhash.h>

#define BLOCK_WORDS 8
#define BLOCK_BYTES (BLOCK_WORDS * sizeof(uint32_t))
#define MAX_HEADER_BYTES 64

/* The fields of BloomFilterHeader. Each of the last three is a union. */
enum {
	HEADER_SIZE = 1,
	HEADER_ALGORITHM,
	HEADER_HASH,
	HEADER_COMPRESSION
};

struct hashes {
	uint64_t *items;
	size_t count, capacity;
};

static int add_hash(struct hashes *out, const void *plain, size_t len,
		    struct error *err)
{
	return vector_add(out, err, XXH64(plain, len, 0));
}

static int add_real(struct hashes *out, const struct leaf_type *stored,
		    double real, struct error *err)
{
	float narrow = (float)real;

	return stored->physical == PHYSICAL_FLOAT ?
		       add_hash(out, &narrow, sizeof(narrow), err) :
		       add_hash(out, &real, sizeof(real), err);
}

/* False if several numbers in the file may stand for this one, or none can. */
static bool to_stored(const struct bloom_query *query, int128_t *number)
{
	int128_t unit = 1;

	return value_convert(query->stored->type, query->wanted, &unit) &&
	       unit > 0 &&
	       value_convert(query->wanted, query->stored->type, number);
}

/* Gives 1 after adding the hash of every way that the value can be stored. */
static int add_value(struct hashes *out, const struct bloom_query *query,
		     struct value value, struct error *err)
{
	const struct leaf_type *stored = query->stored;
	char big_endian[sizeof(int128_t)];

	if (type_held_as(query->wanted) == HELD_BYTES) {
		TRY(add_hash(out, value.bytes.data, value.bytes.len, err));
	} else if (type_held_as(query->wanted) == HELD_REAL) {
		if (isnan(value.real) || stored->physical == PHYSICAL_FIXED)
			return 0;
		TRY(add_real(out, stored, value.real, err));
		if (value.real == 0)
			TRY(add_real(out, stored, -value.real, err));
	} else if (!stored->width || stored->width > sizeof(big_endian) ||
		   stored->physical == PHYSICAL_INT96 ||
		   !to_stored(query, &value.integer)) {
		return 0;
	} else if (stored->physical == PHYSICAL_FIXED) {
		for (size_t i = stored->width; i--; value.integer >>= 8)
			big_endian[i] = (char)value.integer;
		TRY(add_hash(out, big_endian, stored->width, err));
	} else {
		TRY(add_hash(out, &value.integer, stored->width, err));
	}
	return 1;
}

/* Gives 1 with where the blocks are, if the filter is of the kind we know. */
static int locate_blocks(struct file *file, struct file_range filter,
			 struct file_range *out, struct error *err)
{
	char bytes[MAX_HEADER_BYTES];
	size_t len = MIN(filter.len, sizeof(bytes));
	struct cursor in = cursor_over((struct span){ bytes, len });
	struct thrift header, choice;

	TRY(file_read(file, filter.offset, len, bytes, err));
	thrift_read(&in, &header);
	for (unsigned id = HEADER_ALGORITHM; id <= HEADER_COMPRESSION; id++) {
		thrift_child(&header, id, &choice);
		if (thrift_choice(&choice) != 1)
			return 0;
	}
	len -= cursor_left(&in);
	out->offset = filter.offset + len;
	out->len = (uint64_t)thrift_number(&header, HEADER_SIZE, 0);
	return out->len && out->len <= MIN(filter.len - len, INT32_MAX) &&
	       out->len % BLOCK_BYTES == 0;
}

static bool block_has(const uint32_t block[BLOCK_WORDS], uint32_t key)
{
	static const uint32_t salts[BLOCK_WORDS] = {
		0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
		0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
	};

	for (size_t i = 0; i < BLOCK_WORDS; i++)
		if (!(block[i] >> (key * salts[i] >> 27) & 1))
			return false;
	return true;
}

static int look_up(struct file *file, struct file_range blocks,
		   const struct hashes *hashes, struct error *err)
{
	SCOPED(vector_release) VECTOR(struct file_range) picked = { 0 };
	SCOPED(file_release) struct file *view = NULL;
	uint64_t count = blocks.len / BLOCK_BYTES;

	for (size_t i = 0; i < hashes->count; i++) {
		uint64_t block = (hashes->items[i] >> 32) * count >> 32;
		struct file_range range = { blocks.offset + block * BLOCK_BYTES,
					    BLOCK_BYTES };

		TRY(vector_add(&picked, err, range));
	}
	TRY(file_expect(file, picked.items, picked.count, &view, err));
	for (size_t i = 0; i < picked.count; i++) {
		uint32_t block[BLOCK_WORDS];

		TRY(file_read(view, picked.items[i].offset, sizeof(block),
			      block, err));
		if (block_has(block, (uint32_t)hashes->items[i]))
			return 1;
	}
	return 0;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

int bloom_may_hold(struct file *file, const struct chunk *chunk,
		   const struct bloom_query *query, struct error *err)
{
	SCOPED(vector_release) struct hashes hashes = { 0 };
	struct file_range blocks;
	int rc = chunk->bloom_filter.len > 0;

	for (size_t i = 0; rc > 0 && i < query->count; i++)
		rc = add_value(&hashes, query, query->values[i], err);
	if (rc > 0)
		rc = locate_blocks(file, chunk->bloom_filter, &blocks, err);
	if (rc <= 0)
		return rc < 0 ? rc : 1;
	vector_sort(&hashes, by_number); /* and so by their blocks */
	return look_up(file, blocks, &hashes, err);
}
