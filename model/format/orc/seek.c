#include "model/format/orc/seek.h"

#include "model/format/orc/proto.h"
#include "model/format/orc/row_index.h"

static bool is_lengths_and_bytes(const struct orc_decoder *decoder)
{
	return type_held_as(decoder->source->type) == HELD_BYTES &&
	       !decoder->layout->has_dictionary;
}

static bool has_runs(const struct orc_track *track)
{
	enum orc_kind kind = track->decoder->kind;

	return track->kind != ORC_DATA ||
	       !(kind == ORC_FLOAT || kind == ORC_DOUBLE ||
		 kind == ORC_DECIMAL || is_lengths_and_bytes(track->decoder));
}

/* A column's tracks, in the order in which its index has their positions. */
static int add_tracks(struct orc_tracks *out, struct orc_decoder *decoder,
		      struct error *err)
{
	enum orc_kind kind = decoder->kind;
	bool has_items = kind == ORC_LIST || kind == ORC_MAP;
	const bool moves[ORC_STREAM_KINDS] = {
		[ORC_PRESENT] = decoder->layout->streams[ORC_PRESENT].len > 0,
		[ORC_DATA] = kind != ORC_STRUCT && !has_items,
		[ORC_LENGTH] = has_items || is_lengths_and_bytes(decoder),
		[ORC_SECONDARY] = kind == ORC_DECIMAL ||
				  kind == ORC_TIMESTAMP ||
				  kind == ORC_TIMESTAMP_INSTANT,
	};

	for (enum orc_stream_kind i = 0; i < ORC_STREAM_KINDS; i++)
		if (moves[i])
			TRY(vector_add(out, err,
				       (struct orc_track){ decoder, i }));
	for (size_t i = 0; i < decoder->child_count; i++)
		if (decoder->children[i].source)
			TRY(add_tracks(out, &decoder->children[i], err));
	return 0;
}

static bool take_position(const struct orc_track *track, bool is_packed,
			  struct proto_numbers *in, struct orc_position *out)
{
	const struct orc_decoder *decoder = track->decoder;
	uint64_t bit = 0;

	if (!proto_next_number(in, &out->offset) ||
	    out->offset > decoder->layout->streams[track->kind].len ||
	    (is_packed && !proto_next_number(in, &out->unpacked)) ||
	    (has_runs(track) && !proto_next_number(in, &out->values)) ||
	    out->values > ORC_MAX_RUN)
		return false;
	if (decoder->streams[track->kind].kind != ORC_RUNS_BITS)
		return true;
	/* Bits come in runs of bytes. */
	if (!proto_next_number(in, &bit) || bit > 8)
		return false;
	out->values = out->values * 8 + bit;
	return true;
}

static int no_index(struct error *err)
{
	return error_damaged(err, "a row index does not fit its column");
}

/* For the `count` tracks of one column. */
static int read_positions(struct orc_track *tracks, size_t count,
			  const struct orc_reader *orc, struct file *file,
			  struct row_range rows, struct error *err)
{
	SCOPED(orc_entries_release) struct orc_entries entries = { 0 };
	bool is_packed = orc->compression.codec != ORC_UNCOMPRESSED;

	TRY(orc_entries_read(&entries, orc, file,
			     tracks->decoder->layout->row_index, rows, err));
	for (size_t group = 0; group < entries.groups.count; group++) {
		struct proto_numbers in = {
			cursor_over(entries.groups.items[group]),
			ORC_ENTRY_POSITIONS
		};
		uint64_t extra;

		for (size_t i = 0; i < count; i++) {
			struct orc_position position = { 0 };

			if (!take_position(&tracks[i], is_packed, &in,
					   &position))
				return no_index(err);
			TRY(vector_add(&tracks[i].groups, err, position));
		}
		if (proto_next_number(&in, &extra))
			return no_index(err);
	}
	return entries.groups.count ? 0 : no_index(err);
}

static int read_indexes(struct orc_tracks *tracks, const struct orc_reader *orc,
			struct row_range rows, struct error *err)
{
	SCOPED(vector_release) VECTOR(struct file_range) indexes = { 0 };
	SCOPED(file_release) struct file *view = NULL;
	struct orc_track *items = tracks->items;

	for (size_t i = 0; i < tracks->count; i++)
		TRY(vector_add(&indexes, err,
			       items[i].decoder->layout->row_index));
	TRY(file_expect(orc->file, indexes.items, indexes.count, &view, err));
	for (size_t first = 0, end = 0; first < tracks->count; first = end) {
		while (end < tracks->count &&
		       items[end].decoder == items[first].decoder)
			end++;
		TRY(read_positions(&items[first], end - first, orc, view, rows,
				   err));
	}
	return 0;
}

int orc_tracks_read(struct orc_tracks *out, const struct orc_reader *orc,
		    struct orc_decoder *root, struct row_range rows,
		    struct error *err)
{
	int rc;

	TRY(add_tracks(out, root, err));
	rc = read_indexes(out, orc, rows, err);
	if (rc < 0)
		orc_tracks_release(out);
	return rc == -EBADMSG ? 0 : rc;
}

struct file_range orc_track_bytes(const struct orc_track *track,
				  struct orc_compression compression,
				  size_t first, size_t last)
{
	struct file_range all = track->decoder->layout->streams[track->kind];
	uint64_t begin = track->groups.items[first].offset, end = all.len;

	if (last + 1 < track->groups.count)
		end = MIN(end, track->groups.items[last + 1].offset +
				       orc_stream_overrun(compression,
							  ORC_MAX_RUN_BYTES));
	return (struct file_range){ all.offset + begin,
				    MAX(end, begin) - begin };
}

int orc_tracks_seek(const struct orc_tracks *tracks, size_t group,
		    struct error *err)
{
	for (size_t i = 0; i < tracks->count; i++) {
		const struct orc_track *track = &tracks->items[i];
		struct orc_position to = track->groups.items[group];
		struct orc_runs *runs = &track->decoder->streams[track->kind];
		struct file_range all =
			track->decoder->layout->streams[track->kind];
		const void *unwanted;

		TRY(orc_stream_move(&runs->stream,
				    (struct file_range){ all.offset + to.offset,
							 all.len - to.offset },
				    to.unpacked, err));
		runs->decoded.len = runs->taken = 0;
		TRY(orc_runs_take(runs, to.values, &unwanted, err));
	}
	return 0;
}

void orc_tracks_release(struct orc_tracks *tracks)
{
	for (size_t i = 0; i < tracks->count; i++)
		vector_release(&tracks->items[i].groups);
	vector_release(tracks);
}
