/*
 * Writing a footer, in three parts: its front, which must know the totals, then
 * each row group, and then its back.
 */
#pragma once

#include "model/base/vector.h"
#include "model/format/parquet/encode/schema.h"
#include "model/io/file.h"
#include "model/types/bounds.h"

#define PARQUET_MAGIC SPAN("PAR1")

/* A column chunk that has no place in a file yet. Starts zeroed. */
struct loose_chunk {
	bool is_borrowed; /* it lies in another Parquet file, not in a spill */
	/* Where its pages are kept meanwhile, in their order. */
	VECTOR(struct file_range) pages;
	struct file_range bloom_filter; /* likewise; it may be empty */
	uint64_t dictionary_bytes; /* of its first page, if known to be one */
	uint64_t unpacked_bytes;
	uint64_t entry_count;
	uint32_t encodings; /* a bit for each */
	int64_t codec;
	struct buffer statistics; /* a Thrift struct */
};

struct chunk_summary {
	struct bounds bounds;
	bool are_exact;	    /* both bounds are among the values */
	int64_t null_count; /* negative if unknown */
};

MUST_CHECK int loose_chunk_describe(struct loose_chunk *chunk,
				    const struct leaf_type *stored,
				    struct chunk_summary summary,
				    struct error *err);
void loose_chunk_release(struct loose_chunk *chunk);

/* In the file its chunks follow one another, and then their bloom filters. */
struct loose_group {
	uint64_t row_count;
	struct loose_chunk *chunks; /* by leaf */
};

void footer_put_front(struct buffer *out, const struct target_schema *schema,
		      uint64_t row_count, uint64_t group_count);
void footer_put_group(struct buffer *out, const struct target_schema *schema,
		      const struct loose_group *group, uint64_t offset);

/* Ends the file. `footer_bytes` counts the front and the groups. */
void footer_put_back(struct buffer *out, const struct target_schema *schema,
		     uint64_t footer_bytes);
