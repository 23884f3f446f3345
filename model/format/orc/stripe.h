/* A stripe's footer: where each column's streams are, and their encoding. */
#pragma once

#include "model/format/orc/tail.h"

/* The kinds of stream that hold values; indexes have higher numbers. */
enum orc_stream_kind {
	ORC_PRESENT = 0,
	ORC_DATA = 1,
	ORC_LENGTH = 2,
	ORC_DICTIONARY_DATA = 3,
	ORC_SECONDARY = 5,
	ORC_STREAM_KINDS,
};

struct orc_layout {
	struct file_range streams[ORC_STREAM_KINDS]; /* empty if absent */
	struct file_range row_index, bloom_filters;  /* likewise */
	bool runs_v2;
	bool has_dictionary;
	uint64_t dictionary_size; /* unchecked */
};

struct orc_stripe {
	struct orc_layout *columns; /* one for each of the file's */
	struct span zone_name;	    /* the writer's; may be empty */
	struct buffer footer;	    /* holds `zone_name` */
};

/* Fills a zeroed struct, which is to be released after a failure too. */
MUST_CHECK int orc_stripe_read(struct orc_stripe *stripe,
			       const struct orc_reader *orc, size_t index,
			       struct error *err);
void orc_stripe_release(struct orc_stripe *stripe);
