#include "model/format/parquet/index.h"

#include "model/format/parquet/bloom.h"
#include "model/format/parquet/leaf.h"

/* A column of the row group. */
struct indexed_chunk {
	struct chunk chunk;
	struct statistics_key key;
};

static int find_chunk(struct part_index *index, const struct projection *column,
		      struct indexed_chunk *out, struct error *err)
{
	const struct footer *footer = footer_of(index->reader);
	const struct origin *origin = column->source->origin;

	out->key = (struct statistics_key){
		.origin = origin,
		.wanted = column->field->type,
		.trust = trust_statistics(footer, origin->first_leaf),
		.arena = &index->arena,
	};
	TRY(footer_chunk(footer, index->part, origin->first_leaf, &out->chunk,
			 err));
	if (out->chunk.entry_count != index->rows.end - index->rows.begin)
		return error_damaged(err, "its values are not as many as rows");
	return 0;
}

static int read_bounds(struct part_index *index,
		       const struct projection *column, struct bounds *out,
		       struct error *err)
{
	struct statistics statistics;
	struct indexed_chunk found;
	struct thrift raw;

	TRY(find_chunk(index, column, &found, err));
	chunk_statistics(&found.chunk, &raw);
	statistics = statistics_parse(&raw, found.key.trust);
	return statistics_bounds(&found.key, &statistics,
				 found.chunk.entry_count, out, err);
}

static int read_pages(struct part_index *index, const struct projection *column,
		      struct page_list *out, struct error *err)
{
	struct indexed_chunk found;

	TRY(find_chunk(index, column, &found, err));
	return page_bounds_read(out, index->reader->file, &found.chunk,
				index->rows, &found.key, err);
}

static int read_dictionary(struct part_index *index,
			   const struct projection *column,
			   struct dictionary **out, struct error *err)
{
	SCOPED(leaf_context_release) struct leaf_context context = { 0 };
	SCOPED(leaf_release) struct leaf leaf = { 0 };
	struct indexed_chunk found;
	struct file_range *range = &found.chunk.range;

	TRY(find_chunk(index, column, &found, err));
	if (!chunk_is_all_codes(&found.chunk))
		return 0;
	/* Some writers do not record where the dictionary ends. */
	if (found.chunk.dictionary_bytes)
		range->len = found.chunk.dictionary_bytes;
	TRY(file_expect(index->reader->file, range,
			found.chunk.dictionary_bytes > 0, &context.source.file,
			err));
	TRY(leaf_init(&leaf, found.key.origin, column->field, &found.chunk,
		      err));
	TRY(leaf_fetch_dictionary(&leaf, &context, *range, err));
	*out = leaf.dictionary ? dictionary_ref(leaf.dictionary) : NULL;
	return 0;
}

static int find_values(struct part_index *index,
		       const struct projection *column,
		       const struct value *values, size_t count,
		       struct row_ranges *out, struct error *err)
{
	const struct origin *origin = column->source->origin;
	const struct bloom_query query = { .stored = &origin->stored,
					   .wanted = column->field->type,
					   .values = values,
					   .count = count };
	struct indexed_chunk found;
	int rc;

	TRY(find_chunk(index, column, &found, err));
	TRY(rc = bloom_may_hold(index->reader->file, &found.chunk, &query,
				err));
	if (rc)
		TRY(row_ranges_add(out, index->rows, err));
	return 1;
}

const struct part_index_ops parquet_index_ops = {
	.index_bytes = sizeof(struct part_index),
	.bounds = read_bounds,
	.pages = read_pages,
	.dictionary = read_dictionary,
	.find = find_values,
};
