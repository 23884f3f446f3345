/* Moving a tree of decoders to the start of a row group. */
#pragma once

#include "model/format/orc/decoder.h"

/* Where a row group starts in one stream. */
struct orc_position {
	uint64_t offset;   /* in the stream as it is stored */
	uint64_t unpacked; /* bytes into the chunk that starts there */
	uint64_t values;   /* into the run that starts there */
};

struct orc_track {
	struct orc_decoder *decoder;
	enum orc_stream_kind kind;
	VECTOR(struct orc_position) groups;
};

/* The streams that move with the rows. Starts zeroed. */
struct orc_tracks {
	struct orc_track *items;
	size_t count, capacity;
};

/* Leaves no tracks unless every column's row index makes sense. */
MUST_CHECK int orc_tracks_read(struct orc_tracks *out,
			       const struct orc_reader *orc,
			       struct orc_decoder *root, struct row_range rows,
			       struct error *err);

/* About the bytes that a track's row groups take, `first` to `last`. */
struct file_range orc_track_bytes(const struct orc_track *track,
				  struct orc_compression compression,
				  size_t first, size_t last);

MUST_CHECK int orc_tracks_seek(const struct orc_tracks *tracks, size_t group,
			       struct error *err);

void orc_tracks_release(struct orc_tracks *tracks);
