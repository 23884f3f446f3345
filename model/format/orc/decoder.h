/* The decoding of one wanted column in one stripe. */
#pragma once

#include "model/format/orc/runs.h"
#include "model/format/orc/schema.h"
#include "model/format/orc/stripe.h"
#include "model/format/orc/zone.h"

#define ORC_FIRST_GREGORIAN_DAY (-141427) /* 1582-10-15 */

/* How a column's dates and timestamps were counted. */
struct orc_clock {
	const struct zone *zone; /* NULL for UTC */
	bool java_zone;		 /* as java.util.TimeZone has it */
	bool hybrid_calendar;
};

/* Decoders form a tree in the shape of the projection. */
struct orc_decoder {
	const struct field *source; /* NULL if there is nothing to read */
	struct type wanted;
	enum orc_kind kind;
	const struct orc_layout *layout;
	/* Where a stream has no runs, its `stream` is read directly. */
	struct orc_runs streams[ORC_STREAM_KINDS];
	struct dictionary *dictionary; /* a reference, or NULL if empty */
	bool keeps_codes;
	struct orc_clock clock;
	struct orc_decoder *children;
	size_t child_count;
};

/* For a decoder that has its `kind` and `layout`. Reads nothing. */
void orc_decoder_open_streams(struct orc_decoder *decoder,
			      struct orc_source *source);
void orc_decoder_release(struct orc_decoder *decoder);

/*
 * Each decodes the next `count` values that are not null, as the wanted type,
 * into the empty `values` of `out`.
 */
typedef int orc_read_values(struct orc_decoder *decoder, size_t count,
			    struct column *out, struct error *err);

orc_read_values orc_read_bytes, orc_read_integers, orc_read_reals,
	orc_read_decimals;			     /* numbers.c */
orc_read_values orc_read_dates, orc_read_timestamps; /* times.c */
orc_read_values orc_read_strings;		     /* strings.c */

/* Before orc_read_strings(), if the layout has one. */
MUST_CHECK int orc_load_dictionary(struct orc_decoder *decoder, uint64_t rows,
				   struct error *err);

/*
 * Appends a slice for each of the next `count` lengths. They follow each other
 * from *end, which moves on; to pass `limit` is an error that names `what`.
 */
MUST_CHECK int orc_read_slices(struct orc_decoder *decoder, size_t count,
			       struct buffer *out, size_t *end, size_t limit,
			       const char *what, struct error *err);
