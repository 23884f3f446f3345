/*
 * What a file records about the values in one of its parts: statistics, page
 * indexes, bloom filters and dictionaries. Rows are skipped on its word, so
 * whatever is absent, damaged or by a writer with a known fault says nothing.
 * Only a failure of storage or of memory has to be an error.
 *
 * A `column` is a primitive that the file holds, outside all lists and maps.
 * Values are in its wanted type. One thread at a time may use an index.
 */
#pragma once

#include "model/format/reader.h"
#include "model/types/bounds.h"

/* A page of Parquet, or one of ORC's row groups. */
struct page_bounds {
	struct row_range rows;
	struct bounds bounds;
};

struct page_list {
	struct page_bounds *items;
	size_t count, capacity;
};

struct part_index {
	const struct reader *reader;
	size_t part;
	struct row_range rows;
	struct arena arena; /* holds the bytes of bounds */
};

/* Each fills an empty `out`, as the function of that name below does. */
struct part_index_ops {
	/* The size of the format's own struct, which starts with ours. */
	size_t index_bytes;
	/* Optional. Reads what the file keeps apart from its footer. */
	int (*prepare)(struct reader *reader, struct error *err);
	void (*release)(struct part_index *index); /* optional */

	int (*bounds)(struct part_index *index, const struct projection *column,
		      struct bounds *out, struct error *err);
	int (*pages)(struct part_index *index, const struct projection *column,
		     struct page_list *out, struct error *err);
	int (*dictionary)(struct part_index *index,
			  const struct projection *column,
			  struct dictionary **out, struct error *err);
	/* Adds to `out` the rows that are left, and gives 1, if it can tell. */
	int (*find)(struct part_index *index, const struct projection *column,
		    const struct value *values, size_t count,
		    struct row_ranges *out, struct error *err);
};

/*
 * Applies the rules that hold for every format, as the functions below do.
 * False if the statistics contradict themselves, and so now say nothing.
 */
bool part_index_vet(struct bounds *bounds, struct type type);

/* Once, before the reader is shared between threads. */
MUST_CHECK int part_index_prepare(struct reader *reader, struct error *err);

/* Reads nothing yet. The reader must have `ops->index`, and outlive this. */
MUST_CHECK int part_index_new(struct part_index **out,
			      const struct reader *reader, size_t part,
			      struct error *err);

/* For the whole part. Reads nothing. */
MUST_CHECK int part_index_bounds(struct part_index *index,
				 const struct projection *column,
				 struct bounds *out, struct error *err);

/* Fills the empty `out` with pages that make up the part, or with none. */
MUST_CHECK int part_index_pages(struct part_index *index,
				const struct projection *column,
				struct page_list *out, struct error *err);

/* A reference to a dictionary that has every value in the part, or NULL. */
MUST_CHECK int part_index_dictionary(struct part_index *index,
				     const struct projection *column,
				     struct dictionary **out,
				     struct error *err);

/* Takes from `rows` those that bloom filters show to hold none of `values`. */
MUST_CHECK int part_index_find(struct part_index *index,
			       const struct projection *column,
			       const struct value *values, size_t count,
			       struct row_ranges *rows, struct error *err);

void part_index_free(struct part_index *index);
DEFINE_RELEASE(part_index_release, struct part_index, part_index_free)
