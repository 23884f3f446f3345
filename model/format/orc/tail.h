/* The end of an ORC file, which says what the file holds and where. */
#pragma once

#include "model/format/orc/stream.h"
#include "model/format/reader.h"

/* Both ranges lie within the file. */
struct orc_stripe_place {
	struct file_range streams;
	struct file_range footer;
};

struct orc_reader {
	struct reader reader;
	/* A reference: to a copy in memory, if the tail was the whole file. */
	struct file *file;
	struct orc_compression compression;
	struct orc_stripe_place *stripes; /* one for each part */
	size_t column_count;
	bool hybrid_calendar; /* marked as Julian before October 1582 */
	bool written_by_java;
};

/* Fills all of the reader that reader_open() has not. */
MUST_CHECK int orc_tail_read(struct orc_reader *orc, struct error *err);
