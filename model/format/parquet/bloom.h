/* A column chunk's bloom filter. */
#pragma once

#include "model/format/parquet/footer.h"
#include "model/types/value.h"

struct bloom_query {
	const struct leaf_type *stored;
	struct type wanted; /* the type of the values */
	const struct value *values;
	size_t count;
};

/* Gives 0 if the chunk holds none of the values, and 1 if it may. */
MUST_CHECK int bloom_may_hold(struct file *file, const struct chunk *chunk,
			      const struct bloom_query *query,
			      struct error *err);
