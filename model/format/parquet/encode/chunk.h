/*
 * Encoding one column chunk, in the forms that every reader knows: version 1
 * pages, with a dictionary until it is full and PLAIN from then on. Each goes
 * to a spill as soon as it is whole. None is compressed: most are read just
 * once, and even Snappy would double the time that it takes to make them.
 */
#pragma once

#include "model/format/parquet/encode/dictionary.h"
#include "model/format/parquet/encode/footer.h"
#include "model/io/spill.h"

/* A leaf's entries for some whole rows. See struct origin for the levels. */
struct entries {
	size_t count;
	const uint8_t *repetitions; /* NULL outside all lists */
	const uint8_t *definitions;
	/* Where a column has those entries that are defined as far as it. */
	const uint32_t *slots;
	size_t slot_count;
};

/* What a row group's chunks share. Set the first two, and zero the rest. */
struct page_sink {
	struct spill *spill;
	size_t page_bytes; /* at which a page is cut */
	struct buffer runs, front;
};

struct chunk_writer {
	struct page_sink *sink;
	struct loose_chunk *chunk; /* NULL in a writer that is not in use */
	struct plain_writer plain;
	struct dictionary_writer dictionary;
	bool gives_codes;
	uint64_t value_count;

	/* The page in hand. */
	size_t entry_count;
	struct buffer repetitions, definitions, values;
};

/* `chunk` starts zeroed, and is filled as the writer goes. */
void chunk_writer_init(struct chunk_writer *w, struct target *leaf,
		       struct page_sink *sink, struct loose_chunk *chunk);
MUST_CHECK int chunk_writer_add(struct chunk_writer *w,
				const struct entries *entries,
				const struct column *column, struct error *err);
MUST_CHECK int chunk_writer_finish(struct chunk_writer *w, struct error *err);

void chunk_writer_release(struct chunk_writer *w);
void page_sink_release(struct page_sink *sink);
