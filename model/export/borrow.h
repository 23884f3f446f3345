/* Which column chunks of a Parquet file can stand in another as they are. */
#pragma once

#include "model/format/parquet/encode/footer.h"
#include "model/format/reader.h"

/* One row group of a file. */
struct lender {
	const struct reader *reader; /* of any format; only Parquet lends */
	size_t group;
};

/*
 * Fills `chunks`, which are by leaf, for those leaves at or below `target` that
 * the file stores just as they are to be written.
 */
MUST_CHECK int borrow_chunks(struct lender lender, const struct target *target,
			     const struct projection *node,
			     struct loose_chunk *chunks, struct error *err);

/*
 * Writers have three ways to store a decimal. Has the leaves at or below
 * `target` follow this file's, so that its like can be borrowed from.
 */
void borrow_habits(const struct reader *reader, struct target *target,
		   const struct projection *node);
