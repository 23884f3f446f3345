#include "model/export/borrow.h"

#include "model/filter/column_name.h"
#include "model/format/parquet/ids.h"
#include "model/format/parquet/page.h"
#include "model/format/parquet/parquet.h"
#include "model/format/parquet/statistics.h"
#include "model/format/part_index.h"

#define BIT(number) (1U << (number))

/* The target's own node, if the file has its values as they are. Else NULL. */
static const struct projection *find_stored(const struct reader *reader,
					    const struct target *target,
					    const struct projection *node)
{
	if (reader->ops != &parquet_reader_ops || target_is_json(target) ||
	    column_is_metadata(target->field))
		return NULL;
	/* A selected member comes inside the structs that hold it. */
	while (node->source && node->field->id != target->field->id)
		node = node->children;
	return node->source ? node : NULL;
}

void borrow_habits(const struct reader *reader, struct target *target,
		   const struct projection *node)
{
	node = find_stored(reader, target, node);
	if (!node)
		return;
	target->usual = ((const struct origin *)node->source->origin)->stored;
	for (size_t i = 0; i < target->child_count; i++)
		borrow_habits(reader, &target->children[i], &node->children[i]);
}

/* Whether the same bytes mean the same values under both. */
static bool reads_alike(const struct leaf_type *held,
			const struct leaf_type *wanted)
{
	int128_t one = 1;

	if (held->physical != wanted->physical ||
	    held->width != wanted->width || held->is_unsigned ||
	    held->type.precision > wanted->type.precision)
		return false;
	return type_held_as(wanted->type) > HELD_WIDE ||
	       (value_convert(held->type, wanted->type, &one) && one == 1);
}

/* What is left out here, some popular reader refuses or misreads. */
static bool is_widely_read(const struct footer *footer,
			   const struct origin *leaf, const struct chunk *chunk)
{
	const uint32_t codecs =
		BIT(COMPRESSION_NONE) | BIT(COMPRESSION_SNAPPY) |
		BIT(COMPRESSION_GZIP) | BIT(COMPRESSION_BROTLI) |
		BIT(COMPRESSION_ZSTD) | BIT(COMPRESSION_LZ4_RAW);
	enum physical physical = leaf->stored.physical;
	uint32_t used = chunk_encodings(chunk);
	uint32_t known = BIT(ENCODING_PLAIN) | BIT(ENCODING_PLAIN_DICTIONARY) |
			 BIT(ENCODING_RLE) | BIT(ENCODING_DICTIONARY) |
			 BIT(ENCODING_DELTA) | BIT(ENCODING_DELTA_LENGTH);

	/* Java names this encoding for the levels that a column lacks. */
	if (!leaf->definition ||
	    (!leaf->repetition && (used & BIT(ENCODING_RLE))))
		known |= BIT(ENCODING_BIT_PACKED);
	if (physical == PHYSICAL_BYTES && trust_pages_apart(footer))
		known |= BIT(ENCODING_DELTA_BYTES);
	if (physical == PHYSICAL_FLOAT || physical == PHYSICAL_DOUBLE)
		known |= BIT(ENCODING_SPLIT);
	return used && !(used & ~known) && (uint64_t)chunk->codec < 32 &&
	       (codecs & BIT(chunk->codec));
}

/* The new footer no longer says who wrote these, so only sound ones go on. */
static int carry_statistics(const struct footer *footer,
			    const struct origin *leaf,
			    const struct chunk *chunk,
			    const struct leaf_type *wanted,
			    struct loose_chunk *out, struct error *err)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	struct statistics_key key = {
		leaf, wanted->type, trust_statistics(footer, leaf->first_leaf),
		&arena
	};
	uint64_t most_nulls = leaf->definition ? chunk->entry_count : 0;
	struct chunk_summary carried = { .null_count = -1 };
	struct statistics recorded;
	struct thrift raw;
	bool makes_sense;

	chunk_statistics(chunk, &raw);
	recorded = statistics_parse(&raw, key.trust);
	TRY(statistics_bounds(&key, &recorded, chunk->entry_count,
			      &carried.bounds, err));
	makes_sense = part_index_vet(&carried.bounds, wanted->type);
	carried.are_exact = recorded.is_max_exact &&
			    type_held_as(wanted->type) != HELD_BYTES;
	/* Writers differ on whether an empty list counts as a null. */
	if (makes_sense && key.trust.null_counts && !leaf->repetition &&
	    (uint64_t)recorded.null_count <= most_nulls)
		carried.null_count = recorded.null_count;
	return loose_chunk_describe(out, wanted, carried, err);
}

static int borrow_leaf(struct lender lender, const struct target *target,
		       const struct origin *leaf, struct loose_chunk *out,
		       struct error *err)
{
	const struct footer *footer = footer_of(lender.reader);
	struct row_range part = reader_part_rows(lender.reader, lender.group);
	uint64_t rows = part.end - part.begin;
	struct thrift meta;
	struct chunk chunk;
	struct cursor in;

	if (!reads_alike(&leaf->stored, &target->origin.stored))
		return 0;
	TRY(footer_chunk(footer, lender.group, leaf->first_leaf, &chunk, err));
	/* A chunk with a wrong count is left for our own reader to explain. */
	if (!is_widely_read(footer, leaf, &chunk) || !chunk.range.len ||
	    chunk.entry_count < rows || chunk.entry_count > INT64_MAX ||
	    (!leaf->repetition && chunk.entry_count > rows))
		return 0;
	in = cursor_over(chunk.meta);
	thrift_read(&in, &meta);
	*out = (struct loose_chunk){
		.is_borrowed = true,
		.dictionary_bytes = chunk.dictionary_bytes,
		.unpacked_bytes = MIN(
			(uint64_t)thrift_number(&meta, META_UNPACKED_SIZE, 0),
			UINT32_MAX * KIB),
		.entry_count = chunk.entry_count,
		.encodings = chunk_encodings(&chunk),
		.codec = chunk.codec,
	};
	if (thrift_has(&meta, META_BLOOM_LENGTH) &&
	    chunk.bloom_filter.len <= INT32_MAX)
		out->bloom_filter = chunk.bloom_filter;
	TRY(vector_add(&out->pages, err, chunk.range));
	return carry_statistics(footer, leaf, &chunk, &target->origin.stored,
				out, err);
}

int borrow_chunks(struct lender lender, const struct target *target,
		  const struct projection *node, struct loose_chunk *chunks,
		  struct error *err)
{
	const struct origin *held;

	node = find_stored(lender.reader, target, node);
	if (!node)
		return 0;
	/* Levels mean the same only if they agree all the way down. */
	held = node->source->origin;
	if (held->repetition != target->origin.repetition ||
	    held->definition != target->origin.definition)
		return 0;
	if (!target->child_count)
		return origin_blame(
			held,
			borrow_leaf(lender, target, held,
				    &chunks[target->origin.first_leaf], err),
			err);
	for (size_t i = 0; i < target->child_count; i++)
		TRY(borrow_chunks(lender, &target->children[i],
				  &node->children[i], chunks, err));
	return 0;
}
