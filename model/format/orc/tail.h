/* The end of an ORC file, which says what the file holds and where. */
#pragma once

#include "model/format/orc/stream.h"
#include "model/format/reader.h"

/* Both ranges lie within the file. */
struct orc_stripe_place {
	struct file_range streams;
	struct file_range footer;
	struct span statistics; /* empty until the index is prepared */
};

enum orc_writer_kind {
	ORC_BY_JAVA,
	ORC_BY_CXX,
	ORC_BY_PRESTO,
	ORC_BY_TRINO = 4
};

/* The first version whose timestamps have statistics that need no zone. */
#define ORC_VERSION_UTC_STATISTICS 6

struct orc_writer {
	uint64_t kind;
	uint64_t version;  /* counts the faults that have been mended */
	bool is_since_1_8; /* the release of its library */
};

struct orc_reader {
	struct reader reader;
	/* A reference: to a copy in memory, if the tail was the whole file. */
	struct file *file;
	struct orc_compression compression;
	struct orc_stripe_place *stripes; /* one for each part */
	size_t column_count;
	bool hybrid_calendar; /* marked as Julian before October 1582 */
	struct orc_writer writer;
	uint64_t group_rows; /* in a row group; 0 if there is no row index */
	struct file_range statistics_range; /* of the stripes */
	struct buffer statistics;
};

/* Fills all of the reader that reader_open() has not. */
MUST_CHECK int orc_tail_read(struct orc_reader *orc, struct error *err);
