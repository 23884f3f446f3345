/*
 * A stripe's rows are cut into row groups of equal length. A column's row index
 * and its bloom filters are streams with an entry for each.
 */
#pragma once

#include "model/format/orc/tail.h"

/* The fields of a RowIndexEntry. */
enum {
	ORC_ENTRY_POSITIONS = 1,
	ORC_ENTRY_STATISTICS
};

/* Starts zeroed. */
struct orc_entries {
	VECTOR(struct span) groups; /* messages */
	struct buffer bytes;
};

/* Leaves no entries unless there is one for each row group of `rows`. */
MUST_CHECK int orc_entries_read(struct orc_entries *out,
				const struct orc_reader *orc, struct file *file,
				struct file_range stream, struct row_range rows,
				struct error *err);
void orc_entries_release(struct orc_entries *entries);

/* The rows of one group, in a stripe that holds `rows`. */
static inline struct row_range orc_group_rows(const struct orc_reader *orc,
					      struct row_range rows,
					      size_t group)
{
	uint64_t begin = rows.begin + group * orc->group_rows;

	return (struct row_range){ begin,
				   MIN(begin + orc->group_rows, rows.end) };
}
