/*
 * The dictionary of one column chunk. It holds only values that the chunk uses,
 * so nothing of a deleted row comes along from the file's own dictionary.
 */
#pragma once

#include "model/base/vector.h"
#include "model/format/parquet/encode/plain.h"

/* Set `max_bytes`, and zero the rest. */
struct dictionary_writer {
	size_t max_bytes;
	struct buffer page; /* the entries, PLAIN */
	VECTOR(struct slice) entries;
	struct buffer table; /* open addressing: a code plus 1, or 0 */

	/* The dictionary that values last came in, and our codes for its. */
	struct dictionary *source;
	struct buffer translation; /* as in `table` */
};

/*
 * Gives 1 after appending a uint16_t code for each of the slots, or 0, having
 * appended none, if the dictionary is full.
 */
MUST_CHECK int dictionary_put_codes(struct dictionary_writer *d,
				    struct plain_writer *plain,
				    const struct column *column,
				    const uint32_t *slots, size_t count,
				    struct buffer *out, struct error *err);

void dictionary_writer_release(struct dictionary_writer *d);
