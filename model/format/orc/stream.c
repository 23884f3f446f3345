#include "model/format/orc/stream.h"

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/base/stats.h"
#include "model/format/codec.h"
#include "model/format/orc/lzo.h"

#define HEADER_BYTES 3
#define UNCOMPRESSED_STEP (64 * KIB)

void orc_source_release(struct orc_source *source)
{
	file_unref(source->file);
	buffer_release(&source->packed);
	buffer_release(&source->unpacked);
}

static int fetch(struct orc_stream *stream, size_t len, struct buffer *out,
		 struct error *err)
{
	if (len > stream->rest.len)
		return error_damaged(
			err,
			"a compression chunk passes the end of its stream");
	TRY(file_read_append(stream->source->file, stream->rest.offset, len,
			     out, err));
	stream->rest.offset += len;
	stream->rest.len -= len;
	return 0;
}

/* Appends `len` bytes, and takes any header after them in the same read. */
static int fetch_with_header(struct orc_stream *stream, size_t len,
			     struct buffer *out, struct error *err)
{
	stream->has_header = stream->rest.len > len;
	if (!stream->has_header)
		return fetch(stream, len, out, err);
	TRY(fetch(stream, len + HEADER_BYTES, out, err));
	out->len -= HEADER_BYTES;
	stream->header = 0;
	memcpy(&stream->header, out->data + out->len, HEADER_BYTES);
	return 0;
}

static int unpack(const struct orc_source *source, struct buffer *out,
		  struct error *err)
{
	static const enum codec codecs[ORC_CODECS] = {
		[ORC_ZLIB] = CODEC_DEFLATE,  [ORC_SNAPPY] = CODEC_SNAPPY,
		[ORC_LZ4] = CODEC_LZ4,	     [ORC_ZSTD] = CODEC_ZSTD,
		[ORC_BROTLI] = CODEC_BROTLI,
	};
	struct span in = buffer_span(&source->packed);
	size_t capacity = source->compression.block_bytes, len = 0;
	enum orc_codec codec = source->compression.codec;
	char *room = buffer_reserve(out, capacity);
	int rc;

	if (!room)
		return error_memory(err);
	rc = codec == ORC_LZO ?
		     lzo_unpack(in, room, capacity, &len, err) :
		     codec_unpack(codecs[codec], in, room, capacity, &len, err);
	if (rc < 0)
		return rc == -ENOSPC ? -EBADMSG : rc;
	out->len += len;
	return 0;
}

static int append_chunk(struct orc_stream *stream, struct error *err)
{
	struct orc_source *source = stream->source;
	struct buffer *window = &stream->window;
	size_t len;

	stats_add(COUNT_PAGES_UNPACKED, 1);
	if (source->compression.codec == ORC_UNCOMPRESSED)
		return fetch(stream, MIN(stream->rest.len, UNCOMPRESSED_STEP),
			     window, err);
	if (!stream->has_header)
		TRY(fetch_with_header(stream, 0, window, err));
	len = stream->header >> 1;
	if (stream->header & 1) /* stored as it is */
		return fetch_with_header(stream, len, window, err);

	source->packed.len = source->unpacked.len = 0;
	TRY(fetch_with_header(stream, len, &source->packed, err));
	if (window->capacity - window->len > source->compression.block_bytes)
		return unpack(source, window, err);
	/* By way of the scratch, so that short streams keep small windows. */
	TRY(unpack(source, &source->unpacked, err));
	buffer_put(window, buffer_span(&source->unpacked));
	return buffer_check(window, err);
}

static bool has_more(const struct orc_stream *stream)
{
	return stream->rest.len || stream->has_header;
}

int orc_stream_refill(struct orc_stream *stream, size_t count,
		      struct error *err)
{
	struct buffer *window = &stream->window;

	if (!has_more(stream))
		return 0;
	window->len = cursor_left(&stream->in);
	if (window->len)
		memmove(window->data, stream->in.at, window->len);
	stream->in = (struct cursor){ 0 };
	while (window->len < count && has_more(stream)) {
		TRY(cancel_check(err));
		TRY(append_chunk(stream, err));
	}
	stream->in = cursor_over(buffer_span(window));
	return 0;
}

int orc_stream_copy(struct orc_stream *stream, size_t count, struct buffer *out,
		    struct error *err)
{
	while (count) {
		size_t len;

		TRY(orc_stream_want(stream, 1, err));
		len = MIN(count, cursor_left(&stream->in));
		if (!len)
			return orc_error_short(err);
		buffer_put(out, cursor_take(&stream->in, len));
		count -= len;
	}
	return buffer_check(out, err);
}

int orc_stream_move(struct orc_stream *stream, struct file_range rest,
		    uint64_t skip, struct error *err)
{
	stream->rest = rest;
	stream->in = (struct cursor){ 0 };
	stream->has_header = false;
	if (!skip)
		return 0;
	TRY(orc_stream_want(stream, 1, err));
	if (skip > cursor_left(&stream->in))
		return orc_error_short(err);
	stream->in.at += skip;
	return 0;
}

uint64_t orc_stream_overrun(struct orc_compression compression, size_t count)
{
	size_t chunk = compression.codec == ORC_UNCOMPRESSED ?
			       UNCOMPRESSED_STEP :
			       compression.block_bytes + HEADER_BYTES;

	return (count / chunk + 2) * chunk + HEADER_BYTES;
}

void orc_stream_release(struct orc_stream *stream)
{
	buffer_release(&stream->window);
	*stream = (struct orc_stream){ 0 };
}

int orc_read_footer(struct file *file, struct file_range range,
		    struct orc_compression compression, struct buffer *out,
		    struct error *err)
{
	SCOPED(orc_source_release)
	struct orc_source source = { .compression = compression };
	SCOPED(orc_stream_release)
	struct orc_stream stream = { .source = &source, .rest = range };

	TRY(file_expect(file, &range, 1, &source.file, err));
	TRY(orc_stream_refill(&stream, LIMIT_FOOTER_BYTES + 1, err));
	if (stream.window.len > LIMIT_FOOTER_BYTES)
		return error_limit(err, "its size", LIMIT_FOOTER_BYTES);
	*out = stream.window;
	stream.window = (struct buffer){ 0 };
	return 0;
}
