/* A range of an ORC file, unpacked one compression chunk at a time. */
#pragma once

#include "model/base/cursor.h"
#include "model/io/file.h"

enum orc_codec {
	ORC_UNCOMPRESSED,
	ORC_ZLIB,
	ORC_SNAPPY,
	ORC_LZO,
	ORC_LZ4,
	ORC_ZSTD,
	ORC_BROTLI,
	ORC_CODECS,
};

struct orc_compression {
	enum orc_codec codec;
	size_t block_bytes; /* the most that a chunk unpacks to */
};

/* What the streams that one thread reads have in common. */
struct orc_source {
	struct file *file; /* a reference */
	struct orc_compression compression;
	struct buffer packed, unpacked; /* scratch */
};

/* Starts with `source` and `rest` set. */
struct orc_stream {
	struct orc_source *source;
	struct file_range rest; /* not yet read from the file */
	/* Unpacked and not yet used. BUFFER_SLACK more bytes may be loaded. */
	struct cursor in;
	struct buffer window; /* holds the bytes of `in` */
	bool has_header;      /* of the next chunk, read with the one before */
	uint32_t header;
};

void orc_source_release(struct orc_source *source);

MUST_CHECK int orc_stream_refill(struct orc_stream *stream, size_t count,
				 struct error *err);

/* Puts at least `count` bytes in `in`, or all that the stream has left. */
MUST_CHECK static inline int orc_stream_want(struct orc_stream *stream,
					     size_t count, struct error *err)
{
	return cursor_left(&stream->in) >= count ?
		       0 :
		       orc_stream_refill(stream, count, err);
}

/* Appends `count` bytes. `out` grows only as they prove to exist. */
MUST_CHECK int orc_stream_copy(struct orc_stream *stream, size_t count,
			       struct buffer *out, struct error *err);

/* Goes on with the chunks in `rest`, from `skip` bytes into the first. */
MUST_CHECK int orc_stream_move(struct orc_stream *stream,
			       struct file_range rest, uint64_t skip,
			       struct error *err);

/* How far past a chunk's start it can take to get `count` bytes from within. */
uint64_t orc_stream_overrun(struct orc_compression compression, size_t count);

void orc_stream_release(struct orc_stream *stream);

/* Unpacks a whole footer into the empty buffer `out`. */
MUST_CHECK int orc_read_footer(struct file *file, struct file_range range,
			       struct orc_compression compression,
			       struct buffer *out, struct error *err);

#define orc_error_short(err) \
	error_damaged(err, "a stream ends before its values do")
