/* A Parquet file's footer: its schema, and where its column chunks lie. */
#pragma once

#include "model/base/vector.h"
#include "model/format/parquet/schema.h"
#include "model/io/file.h"

/* Only row groups that have rows are kept. Their chunks are parsed on use. */
struct footer {
	struct buffer bytes;
	uint64_t offset; /* in the file; all pages lie before it */
	struct file_schema schema;
	VECTOR(uint64_t) group_starts; /* and then the number of rows */
	VECTOR(struct span) chunks;    /* by row group, then by leaf */
};

struct chunk {
	struct file_range range;
	uint64_t entry_count; /* of its levels: values, nulls and empty lists */
	int64_t codec;	      /* as recorded */
};

/* Fills a zeroed footer, which must be released even on failure. */
MUST_CHECK int footer_read(struct footer *footer, struct file *file,
			   struct arena *arena, struct error *err);
void footer_release(struct footer *footer);

MUST_CHECK int footer_chunk(const struct footer *footer, size_t group,
			    size_t leaf, struct chunk *out, struct error *err);
