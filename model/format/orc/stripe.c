#include "model/format/orc/stripe.h"

#include <inttypes.h>

#include "model/format/orc/proto.h"

enum {
	FOOTER_STREAMS = 1,
	FOOTER_ENCODINGS,
	FOOTER_ZONE,
	FOOTER_TAGS
};
enum {
	STREAM_KIND = 1,
	STREAM_COLUMN,
	STREAM_LENGTH,
	STREAM_TAGS
};
enum {
	ENCODING_KIND = 1,
	ENCODING_DICTIONARY_SIZE,
	ENCODING_BLOOM,
	ENCODING_TAGS
};
/* The kinds of stream that are indexes, and the encoding of bloom filters. */
enum {
	ROW_INDEX = 6,
	BLOOM_FILTER_UTF8 = 8
};
enum {
	BLOOM_UTF8_UTC = 1
};
enum {
	DIRECT,
	DICTIONARY,
	DIRECT_V2,
	DICTIONARY_V2
};

/* Streams lie end to end in `rest`, in the order that they are listed. */
static int parse_streams(struct orc_stripe *stripe, size_t column_count,
			 struct file_range rest, struct error *err)
{
	struct cursor in = cursor_over(buffer_span(&stripe->footer));
	struct proto_field item, parts[STREAM_TAGS];

	while (proto_find(&in, FOOTER_STREAMS, &item)) {
		bool sound = proto_parse(item.bytes, parts, STREAM_TAGS);
		uint64_t kind = parts[STREAM_KIND].number;
		uint64_t column = parts[STREAM_COLUMN].number;
		uint64_t len = parts[STREAM_LENGTH].number;
		struct file_range place = { rest.offset, len };

		if (!sound || column >= column_count)
			return error_damaged(err, "a stream has no column");
		if (len > rest.len)
			return error_damaged(
				err, "a stream passes the end of the stripe");
		if (kind < ORC_STREAM_KINDS) {
			struct file_range *range =
				&stripe->columns[column].streams[kind];

			if (range->len)
				return error_damaged(
					err, "a stream is listed twice");
			*range = place;
		} else if (kind == ROW_INDEX) {
			stripe->columns[column].row_index = place;
		} else if (kind == BLOOM_FILTER_UTF8) {
			stripe->columns[column].bloom_filters = place;
		}
		rest.offset += len;
		rest.len -= len;
	}
	return 0;
}

static int parse_encodings(struct orc_stripe *stripe, size_t column_count,
			   struct error *err)
{
	struct cursor in = cursor_over(buffer_span(&stripe->footer));
	struct proto_field item, parts[ENCODING_TAGS];

	for (size_t i = 0; i < column_count; i++) {
		struct orc_layout *layout = &stripe->columns[i];
		uint64_t kind;

		if (!proto_find(&in, FOOTER_ENCODINGS, &item) ||
		    !proto_parse(item.bytes, parts, ENCODING_TAGS))
			return error_damaged(err, "type %zu has no encoding",
					     i);
		kind = parts[ENCODING_KIND].number;
		if (kind > DICTIONARY_V2)
			return error_set(err, -ENOTSUP,
					 "ORC encoding %" PRIu64
					 " is not supported",
					 kind);
		layout->runs_v2 = kind == DIRECT_V2 || kind == DICTIONARY_V2;
		layout->has_dictionary =
			kind == DICTIONARY || kind == DICTIONARY_V2;
		layout->dictionary_size =
			parts[ENCODING_DICTIONARY_SIZE].number;
		if (parts[ENCODING_BLOOM].number > BLOOM_UTF8_UTC)
			layout->bloom_filters.len = 0;
	}
	return 0;
}

int orc_stripe_read(struct orc_stripe *stripe, const struct orc_reader *orc,
		    size_t index, struct error *err)
{
	const struct orc_stripe_place *place = &orc->stripes[index];
	struct proto_field parts[FOOTER_TAGS];

	TRY(orc_read_footer(orc->file, place->footer, orc->compression,
			    &stripe->footer, err));
	if (!proto_parse(buffer_span(&stripe->footer), parts, FOOTER_TAGS))
		return error_damaged(err, "it is corrupt");
	stripe->zone_name = parts[FOOTER_ZONE].bytes;
	stripe->columns = calloc(orc->column_count, sizeof(*stripe->columns));
	if (!stripe->columns)
		return error_memory(err);
	TRY(parse_streams(stripe, orc->column_count, place->streams, err));
	return parse_encodings(stripe, orc->column_count, err);
}

void orc_stripe_release(struct orc_stripe *stripe)
{
	free(stripe->columns);
	buffer_release(&stripe->footer);
}
