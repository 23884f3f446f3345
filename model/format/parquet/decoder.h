/* The values of one page, in any encoding, a few at a time. */
#pragma once

#include "model/format/parquet/delta.h"
#include "model/format/parquet/page.h"
#include "model/format/parquet/runs.h"
#include "model/types/column.h"

/* Room for work in progress, which the decoders of one thread share. */
struct decoder_scratch {
	struct buffer numbers;
	struct column arrays;
};

/* Starts zeroed but for `stored`, and serves one page after another. */
struct decoder {
	struct leaf_type stored;
	enum encoding encoding;
	struct cursor in;
	struct runs runs;      /* codes or booleans */
	struct delta numbers;  /* integers, or the lengths of arrays */
	struct delta prefixes; /* what each array shares with the one before */
	struct buffer previous;
	size_t split_taken;
};

/* Damage shows only when values are taken: a page of nulls may be empty. */
MUST_CHECK int decoder_begin(struct decoder *decoder, int64_t encoding,
			     struct span bytes, struct error *err);

static inline bool decoder_gives_codes(const struct decoder *decoder)
{
	return decoder->encoding == ENCODING_DICTIONARY;
}

/* How many whole values, up to `most`, some PLAIN bytes hold. */
size_t decoder_count_plain(const struct decoder *decoder, struct span bytes,
			   size_t most);

/* Appends dictionary codes as uint64_t, leaving their range to the caller. */
MUST_CHECK int decoder_take_codes(struct decoder *decoder, size_t count,
				  struct buffer *out, uint64_t *greatest,
				  struct error *err);

/* Appends values of `stored.type` to the column's `values` and `bytes`. */
MUST_CHECK int decoder_take(struct decoder *decoder, size_t count,
			    struct decoder_scratch *scratch, struct column *out,
			    struct error *err);

MUST_CHECK int decoder_skip(struct decoder *decoder, size_t count,
			    struct decoder_scratch *scratch, struct error *err);

void decoder_release(struct decoder *decoder);
void decoder_scratch_release(struct decoder_scratch *scratch);
