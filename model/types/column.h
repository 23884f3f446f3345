/*
 * A run of values of one type: what every file reader yields. A batch of rows
 * is a struct column. Columns own all that they point to, so a batch stays
 * valid while its reader moves on, and they keep their capacity for reuse.
 *
 * There is a slot for every value, null or not, and a struct's children have a
 * slot for each of its own. `values` holds, by slot:
 *
 *   HELD_INTEGER   int64_t         HELD_REAL    double
 *   HELD_WIDE      int128_t        HELD_BYTES   struct slice of `bytes`
 *   list or map    struct slice of the children's slots
 *   any primitive  with a `dictionary`: a uint64_t slot number in that
 *
 * A null slot holds zeros.
 */
#pragma once

#include <stdatomic.h>

#include "model/types/value.h"

struct slice {
	uint32_t start;
	uint32_t len;
};

struct column {
	size_t count;
	struct buffer valid; /* 0 or 1 by slot; empty if none is null */
	struct buffer values;
	struct buffer bytes;
	struct dictionary *dictionary; /* a reference, or NULL */
	struct column *children;
	size_t child_count;
};

/* Values that many slots share. Immutable once a column refers to it. */
struct dictionary {
	atomic_uint refs;
	struct column entries; /* at least one, without nulls or a dictionary */
	size_t longest;	       /* bytes in the longest entry */
	/* The entries as text: one allocation, set by its first user. */
	_Atomic(void *) spelled;
};

static inline bool column_is_null(const struct column *column, size_t slot)
{
	return column->valid.len && !column->valid.data[slot];
}

static inline struct slice column_slice(const struct column *column,
					size_t slot)
{
	return ((const struct slice *)buffer_items(&column->values))[slot];
}

/* For HELD_BYTES without a dictionary. */
static inline struct span column_span(const struct column *column, size_t slot)
{
	struct slice slice = column_slice(column, slot);

	return (struct span){ buffer_span(&column->bytes).data + slice.start,
			      slice.len };
}

/* Bytes per slot in `values`, without a dictionary. */
static inline size_t column_width(struct type type)
{
	return type_held_as(type) == HELD_WIDE ? sizeof(int128_t) :
						 sizeof(int64_t);
}

struct value column_value(const struct column *column, struct type type,
			  size_t slot);

/* Makes room for `count` more bytes in `bytes`, within the stated limit. */
MUST_CHECK int column_reserve_bytes(struct column *column, size_t count,
				    struct error *err);

/* Appends one slot, to a column without a dictionary. For slow paths. */
MUST_CHECK int column_append(struct column *column, struct type type,
			     struct value value, struct error *err);

/*
 * For readers that decode only the values that are present: moves those, each
 * `width` bytes, apart into the `count` slots that `valid` describes.
 */
MUST_CHECK int column_spread(struct column *column, size_t width,
			     struct error *err);

/* Appends the entries at `codes`, which are in range, to `values`. */
MUST_CHECK int column_gather(struct column *column, struct type type,
			     const struct column *entries,
			     const uint64_t *codes, size_t count,
			     struct error *err);

/* Replaces the slot numbers in `values` by the dictionary's entries. */
MUST_CHECK int column_flatten(struct column *column, struct type type,
			      struct error *err);

/*
 * Converts a column without a dictionary from a file's type to a table's: see
 * value_convert(). Costs nothing where the two are held alike.
 */
MUST_CHECK int column_convert(struct column *column, struct type from,
			      struct type to, struct error *err);

/* About how much text the column and its children stand for. */
size_t column_weight(const struct column *column);

/* Empties the column and its children. */
void column_clear(struct column *column);
void column_release(struct column *column);

/* Takes over `entries`, also on failure. */
MUST_CHECK int dictionary_new(struct dictionary **out, struct type type,
			      struct column *entries, struct error *err);

/*
 * Whether batches should refer to a dictionary that serves `uses` values, so
 * that it is spelled once, rather than gather from it.
 */
static inline bool dictionary_pays(const struct dictionary *dictionary,
				   uint64_t uses)
{
	size_t count = dictionary->entries.count;

	return count <= 16384 && count * 4 <= uses &&
	       dictionary->entries.bytes.len <= 4 * MIB;
}

struct dictionary *dictionary_ref(struct dictionary *dictionary);
void dictionary_unref(struct dictionary *dictionary);
