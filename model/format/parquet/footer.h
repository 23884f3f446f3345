/* A Parquet file's footer: its schema, and where its column chunks lie. */
#pragma once

#include "model/base/vector.h"
#include "model/format/parquet/schema.h"
#include "model/format/reader.h"

/* Only row groups that have rows are kept. Their chunks are parsed on use. */
struct footer {
	struct buffer bytes;
	uint64_t offset; /* in the file; all pages lie before it */
	struct file_schema schema;
	VECTOR(uint64_t) group_starts; /* and then the number of rows */
	VECTOR(struct span) chunks;    /* by row group, then by leaf */
	struct span created_by;
	const uint8_t *orders; /* by leaf; NULL if they are not stated */
};

struct parquet_reader {
	struct reader reader;
	struct footer footer;
};

/* The order in which a leaf's statistics were taken. */
enum column_order {
	ORDER_UNSTATED,
	ORDER_BY_TYPE,
	ORDER_TOTAL, /* IEEE 754's */
	ORDER_STRANGE
};

struct chunk {
	struct file_range range;
	uint64_t entry_count; /* of its levels: values, nulls and empty lists */
	int64_t codec;	      /* as recorded */
	struct span meta;     /* its ColumnMetaData */
	uint64_t dictionary_bytes; /* at the front of `range`; 0 if unknown */

	/* Each lies within the file, and is empty if there is none. */
	struct file_range column_index, offset_index;
	struct file_range bloom_filter; /* may run on past the filter's end */
};

static inline const struct footer *footer_of(const struct reader *reader)
{
	return &((const struct parquet_reader *)reader)->footer;
}

static inline enum column_order footer_column_order(const struct footer *footer,
						    size_t leaf)
{
	return footer->orders ? footer->orders[leaf] : ORDER_UNSTATED;
}

/* Fills a zeroed footer, which must be released even on failure. */
MUST_CHECK int footer_read(struct footer *footer, struct file *file,
			   struct arena *arena, struct error *err);
void footer_release(struct footer *footer);

MUST_CHECK int footer_chunk(const struct footer *footer, size_t group,
			    size_t leaf, struct chunk *out, struct error *err);

/* Its Statistics struct, which may be empty. */
void chunk_statistics(const struct chunk *chunk, struct thrift *out);

/* A bit for each encoding that it lists. */
uint32_t chunk_encodings(const struct chunk *chunk);

/* Whether it is sure that every data page refers to the dictionary. */
bool chunk_is_all_codes(const struct chunk *chunk);
