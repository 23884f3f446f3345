/* From a column's values to the PLAIN encoding, noting their range. */
#pragma once

#include "model/format/parquet/encode/schema.h"
#include "model/types/bounds.h"
#include "model/types/column.h"

/* Longer bounds would swell the footer, and tell little more. */
#define BOUND_MAX_BYTES 256

/* Set `leaf`, and zero the rest. */
struct plain_writer {
	struct target *leaf;
	bool has_values;
	/* A NaN or a long value has come, so no bounds will be given. */
	bool is_unbounded;
	struct value least, greatest;
	struct buffer least_bytes, greatest_bytes;
};

/*
 * Appends some slots, none of them null, of a column without a dictionary. A
 * boolean takes a byte. If a value does not fit, the leaf gets a demand.
 */
MUST_CHECK int plain_put(struct plain_writer *w, const struct column *column,
			 const uint32_t *slots, size_t count,
			 struct buffer *out, struct error *err);

/* The least and greatest of all values so far. They borrow from the writer. */
struct bounds plain_bounds(const struct plain_writer *w);

/* Appends one value as statistics have it: an array goes without its length. */
void plain_put_bound(struct buffer *out, const struct leaf_type *stored,
		     struct value value);

void plain_writer_release(struct plain_writer *w);
