#include "model/format/parquet/page.h"

#include <inttypes.h>

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/base/stats.h"
#include "model/format/codec.h"
#include "model/format/parquet/ids.h"

/* Read with each page, so that the next header costs no read of its own. */
#define AHEAD_BYTES (4 * KIB)
#define MAX_HEADER_BYTES (16 * MIB) /* statistics can make one long */
/* Just under zstd's largest block, so that it leaves the second alone. */
#define FRONT_BYTES (127 * KIB)

struct page_codec {
	const char *name;
	enum codec codec;
	bool is_unsupported;
	bool hadoop_frames;
};

/* By CompressionCodec. */
static const struct page_codec codecs[] = {
	{ "UNCOMPRESSED", CODEC_NONE },
	{ "SNAPPY", CODEC_SNAPPY },
	{ "GZIP", CODEC_GZIP },
	{ "LZO", .is_unsupported = true },
	{ "BROTLI", CODEC_BROTLI },
	{ "LZ4", CODEC_LZ4, .hadoop_frames = true },
	{ "ZSTD", CODEC_ZSTD },
	{ "LZ4_RAW", CODEC_LZ4 },
};

int encoding_refuse(int64_t encoding, const char *use, struct error *err)
{
	static const char *const names[] = {
		"PLAIN",
		"GROUP_VAR_INT",
		"PLAIN_DICTIONARY",
		"RLE",
		"BIT_PACKED",
		"DELTA_BINARY_PACKED",
		"DELTA_LENGTH_BYTE_ARRAY",
		"DELTA_BYTE_ARRAY",
		"RLE_DICTIONARY",
		"BYTE_STREAM_SPLIT",
		"ALP",
	};

	if ((uint64_t)encoding >= COUNT_OF(names))
		return error_set(err, -ENOTSUP,
				 "encoding number %" PRId64 " is not supported",
				 encoding);
	return error_set(err, -ENOTSUP,
			 "the encoding %s is not supported for %s",
			 names[encoding], use);
}

int page_stream_init(struct page_stream *stream, const struct chunk *chunk,
		     struct error *err)
{
	if ((uint64_t)chunk->codec >= COUNT_OF(codecs))
		return error_set(err, -ENOTSUP,
				 "codec number %" PRId64 " is not supported",
				 chunk->codec);
	*stream = (struct page_stream){ chunk->range, &codecs[chunk->codec] };
	if (stream->codec->is_unsupported)
		return error_set(err, -ENOTSUP, "the codec %s is not supported",
				 stream->codec->name);
	return 0;
}

void page_stream_release(struct page_stream *stream)
{
	buffer_release(&stream->ahead);
	buffer_release(&stream->unpacked);
	buffer_release(&stream->deferred);
}

static struct span ahead(const struct page_stream *stream)
{
	return span_after(buffer_span(&stream->ahead), stream->ahead_used);
}

/* Appends the chunk's next `len` bytes, or as many as it has. */
static int read_on(struct page_stream *stream, struct file *file, size_t len,
		   struct buffer *out, struct error *err)
{
	len = MIN(len, stream->unread.len);
	TRY(file_read_append(file, stream->unread.offset, len, out, err));
	stream->unread.offset += len;
	stream->unread.len -= len;
	return 0;
}

/* A header's length is known only once it parses. */
static int take_header(struct page_stream *stream, struct file *file,
		       struct thrift *out, struct error *err)
{
	for (;;) {
		struct span bytes = ahead(stream);
		struct cursor in = cursor_over(bytes);

		thrift_read(&in, out);
		if (!in.failed) {
			stream->ahead_used += bytes.len - cursor_left(&in);
			return 0;
		}
		if (!stream->unread.len || bytes.len > MAX_HEADER_BYTES)
			return error_damaged(err, "a page header is corrupt");
		if (bytes.len)
			memmove(stream->ahead.data, bytes.data, bytes.len);
		stream->ahead.len = bytes.len;
		stream->ahead_used = 0;
		TRY(read_on(stream, file, bytes.len + AHEAD_BYTES,
			    &stream->ahead, err));
	}
}

static int passes_the_end(struct error *err)
{
	return error_damaged(err, "a page passes the end of its chunk");
}

static int take_body(struct page_stream *stream, struct page_source *source,
		     size_t len, struct span *out, struct error *err)
{
	struct buffer *packed = &source->scratch;
	struct span have = ahead(stream);

	if (len <= have.len) {
		*out = (struct span){ have.data, len };
		stream->ahead_used += len;
		return 0;
	}
	if (len - have.len > stream->unread.len)
		return passes_the_end(err);
	packed->len = 0;
	buffer_put(packed, have);
	TRY(read_on(stream, source->file, len - have.len + AHEAD_BYTES, packed,
		    err));
	*out = (struct span){ packed->data, len };
	stream->ahead.len = stream->ahead_used = 0;
	buffer_put(&stream->ahead, span_after(buffer_span(packed), len));
	return buffer_check(&stream->ahead, err);
}

static bool get_size(const struct thrift *s, unsigned id, size_t *out)
{
	*out = (size_t)thrift_number(s, id, -1);
	return *out <= INT32_MAX;
}

static bool parse_part(const struct thrift *part, struct page *page)
{
	size_t level_bytes;

	if (!get_size(part, V1_ENTRIES, &page->entry_count))
		return false;
	if (page->kind != PAGE_DATA_V2) {
		page->encoding = thrift_number(part, V1_ENCODING, -1);
		page->definitions.encoding =
			thrift_number(part, V1_DEFINITIONS, -1);
		page->repetitions.encoding =
			thrift_number(part, V1_REPETITIONS, -1);
		return true;
	}
	page->encoding = thrift_number(part, V2_ENCODING, -1);
	page->is_packed = thrift_number(part, V2_IS_PACKED, 1);
	if (!get_size(part, V2_DEFINITIONS, &page->definitions.len) ||
	    !get_size(part, V2_REPETITIONS, &page->repetitions.len))
		return false;
	level_bytes = page->definitions.len + page->repetitions.len;
	return level_bytes <= MIN(page->packed_bytes, page->unpacked_bytes);
}

static int parse_header(const struct thrift *raw, struct page *page,
			struct error *err)
{
	int64_t kind = thrift_number(raw, HEADER_KIND, -1);
	struct thrift part;

	*page = (struct page){
		/* Later kinds may be passed over, as index pages are. */
		.kind = (uint64_t)kind > PAGE_DATA_V2 ? PAGE_INDEX :
							(enum page_kind)kind,
		.has_checksum = thrift_has(raw, HEADER_CHECKSUM),
		.checksum = (uint32_t)thrift_number(raw, HEADER_CHECKSUM, 0),
		.is_packed = true,
	};
	if (kind < 0 ||
	    !get_size(raw, HEADER_PACKED_SIZE, &page->packed_bytes) ||
	    !get_size(raw, HEADER_UNPACKED_SIZE, &page->unpacked_bytes))
		return error_damaged(err, "a page header is corrupt");
	if (MAX(page->packed_bytes, page->unpacked_bytes) > LIMIT_BLOCK_BYTES)
		return error_limit(err, "a page's size", LIMIT_BLOCK_BYTES);
	if (page->kind == PAGE_INDEX)
		return 0;
	thrift_child(raw, HEADER_PARTS + page->kind, &part);
	if (!parse_part(&part, page))
		return error_damaged(err, "a page header is corrupt");
	page->part = raw->fields[HEADER_PARTS + page->kind].bytes;
	return 0;
}

/* Frames of a total length, and then blocks that each have their own. */
static bool unpack_hadoop(struct span packed, char *out, size_t len)
{
	struct cursor in = cursor_over(packed);
	size_t frame_left = 0;
	struct error ignored;

	while (cursor_left(&in)) {
		struct span block;
		size_t got;

		if (!frame_left) {
			frame_left = cursor_big(&in, 4);
			continue;
		}
		block = cursor_take(&in, cursor_big(&in, 4));
		if (frame_left > len ||
		    codec_unpack(CODEC_LZ4, block, out, frame_left, &got,
				 &ignored) < 0)
			return false;
		out += got;
		len -= got;
		frame_left -= got;
	}
	return !in.failed && !len;
}

/* Appends exactly `len` bytes. */
static int unpack(const struct page_codec *codec, struct span packed,
		  size_t len, struct buffer *out, struct error *err)
{
	size_t got = 0;
	char *room;
	int rc = 0;

	if (len > codec_most_bytes(codec->codec, packed.len))
		return error_damaged(err, "a page of %zu bytes cannot hold %zu",
				     packed.len, len);
	room = buffer_extend(out, len);
	if (!room)
		return error_memory(err);
	/* Under the one name LZ4, some writers frame blocks and some do not. */
	if (codec->hadoop_frames && unpack_hadoop(packed, room, len))
		return 0;
	if (packed.len)
		rc = codec_unpack(codec->codec, packed, room, len, &got, err);
	if (rc == 0 && got != len)
		return error_damaged(
			err, "a page unpacks to %zu bytes, not %zu", got, len);
	return rc == -ENOSPC ? -EBADMSG : rc;
}

/* Running out of memory leaves a failed buffer, which the caller meets. */
static bool defer(struct page_stream *stream, const struct page *page,
		  struct span body)
{
	char *front = buffer_reserve(&stream->unpacked, FRONT_BYTES);

	if (!front ||
	    !codec_unpack_front(stream->codec->codec, body, front, FRONT_BYTES))
		return false;
	stream->unpacked.len = FRONT_BYTES;
	stream->deferred_unpacked_bytes = page->unpacked_bytes;
	stream->deferred.len = 0;
	buffer_put(&stream->deferred, body);
	return true;
}

int page_take_deferred(struct page_stream *stream, struct page_source *source,
		       struct span *out, struct error *err)
{
	source->scratch.len = 0;
	TRY(unpack(stream->codec, buffer_span(&stream->deferred),
		   stream->deferred_unpacked_bytes, &source->scratch, err));
	buffer_release(&stream->deferred);
	*out = buffer_span(&source->scratch);
	return 0;
}

static int unpack_page(struct page_stream *stream, struct span body,
		       struct page *page, struct error *err)
{
	/* Version 2 leaves its levels uncompressed. */
	size_t level_bytes = page->repetitions.len + page->definitions.len;

	if (page->has_checksum && codec_crc32(body) != page->checksum)
		return error_damaged(err, "a page fails its checksum");
	stream->unpacked.len = 0;
	buffer_append(&stream->unpacked, body.data, level_bytes);
	if (page->kind == PAGE_DICTIONARY &&
	    page->unpacked_bytes > 4 * FRONT_BYTES && defer(stream, page, body))
		TRY(buffer_check(&stream->deferred, err));
	else
		TRY(unpack(page->is_packed ? stream->codec : &codecs[0],
			   span_after(body, level_bytes),
			   page->unpacked_bytes - level_bytes,
			   &stream->unpacked, err));
	page->bytes = buffer_span(&stream->unpacked);
	return 0;
}

int page_peek(struct page_stream *stream, struct file *file, struct page *out,
	      struct error *err)
{
	while (ahead(stream).len || stream->unread.len) {
		uint64_t offset = stream->unread.offset - ahead(stream).len;
		struct thrift raw;

		TRY(cancel_check(err));
		TRY(take_header(stream, file, &raw, err));
		TRY(parse_header(&raw, out, err));
		out->range.offset = offset;
		out->range.len = stream->unread.offset - ahead(stream).len -
				 offset + out->packed_bytes;
		if (out->kind != PAGE_INDEX)
			return 1;
		TRY(page_pass(stream, out, err));
	}
	return 0;
}

void page_statistics(const struct page *page, struct thrift *out)
{
	struct cursor in = cursor_over(page->part);
	struct thrift part;

	thrift_read(&in, &part);
	thrift_child(&part,
		     page->kind == PAGE_DATA ? V1_STATISTICS : V2_STATISTICS,
		     out);
}

int page_pass(struct page_stream *stream, const struct page *page,
	      struct error *err)
{
	size_t have = MIN(ahead(stream).len, page->packed_bytes);
	size_t rest = page->packed_bytes - have;

	if (rest > stream->unread.len)
		return passes_the_end(err);
	stream->ahead_used += have;
	stream->unread.offset += rest;
	stream->unread.len -= rest;
	return 0;
}

int page_load(struct page_stream *stream, struct page_source *source,
	      struct page *page, struct error *err)
{
	struct span body;

	TRY(take_body(stream, source, page->packed_bytes, &body, err));
	stats_add(COUNT_PAGES_UNPACKED, 1);
	return unpack_page(stream, body, page, err);
}

int page_next(struct page_stream *stream, struct page_source *source,
	      struct page *out, struct error *err)
{
	int rc = page_peek(stream, source->file, out, err);

	if (rc > 0)
		TRY(page_load(stream, source, out, err));
	return rc;
}

void page_stream_move(struct page_stream *stream, struct file_range range)
{
	stream->unread = range;
	stream->ahead.len = stream->ahead_used = 0;
}
