#include "model/format/avro/container.h"

#include <inttypes.h>

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/format/avro/datum.h"

#define MAGIC SPAN("Obj\x01")
#define BLOCK_HEAD_BYTES 20 /* two varints at their longest */

/* Up to `len` bytes at `offset`: fewer at the end of the file. */
static int peek(struct container *c, uint64_t offset, size_t len,
		struct span *out, struct error *err)
{
	len = MIN(len, c->size - offset);
	if (!c->file) {
		*out = (struct span){ c->bytes.data + offset, len };
		return 0;
	}
	c->window.len = 0;
	TRY(file_read_append(c->file, offset, len, &c->window, err));
	*out = buffer_span(&c->window);
	return 0;
}

/* Steps over the header's map, and gives the value of `wanted`. */
static struct span scan_header(struct cursor *in, const char *wanted)
{
	struct span found = { 0 };

	cursor_take(in, MAGIC.len);
	for (uint64_t left = 0; datum_next_item(in, &left);) {
		struct span key = cursor_take(in, (uint64_t)cursor_zigzag(in));
		struct span value =
			cursor_take(in, (uint64_t)cursor_zigzag(in));

		if (span_is(key, wanted))
			found = value;
	}
	return found;
}

struct span container_header(const struct container *c, const char *key)
{
	struct cursor in = cursor_over(c->header);

	return scan_header(&in, key);
}

static int choose_codec(struct container *c, struct span name,
			struct error *err)
{
	if (!name.len || span_is(name, "null"))
		c->codec = CODEC_NONE;
	else if (span_is(name, "deflate"))
		c->codec = CODEC_DEFLATE;
	else if (span_is(name, "snappy"))
		c->codec = CODEC_SNAPPY;
	else if (span_is(name, "zstandard"))
		c->codec = CODEC_ZSTD;
	else if (span_is(name, "bzip2"))
		c->codec = CODEC_BZIP2;
	else
		return error_set(err, -ENOTSUP,
				 "the Avro codec '%.*s' is not supported",
				 SPAN_ARG(name));
	return 0;
}

int container_open(struct container *c, struct error *err)
{
	for (size_t want = 16 * KIB; want <= LIMIT_FOOTER_BYTES; want *= 4) {
		struct span codec, sync;
		struct cursor in;

		TRY(peek(c, 0, want, &c->header, err));
		if (span_starts(c->header, SPAN("AGS1")))
			return error_set(err, -ENOTSUP,
					 "encrypted files are not supported");
		if (!span_starts(c->header, MAGIC))
			return error_damaged(
				err,
				c->size ?
					"not an Avro file" :
					"empty, where an Avro file should be");
		in = cursor_over(c->header);
		codec = scan_header(&in, "avro.codec");
		sync = cursor_take(&in, sizeof(c->sync));
		if (!in.failed) {
			memcpy(c->sync, sync.data, sizeof(c->sync));
			c->offset = c->header.len - cursor_left(&in);
			return choose_codec(c, codec, err);
		}
		if (c->header.len == c->size)
			return error_damaged(
				err, "the Avro header is corrupt or cut short");
	}
	return error_limit(err, "the Avro header's size", LIMIT_FOOTER_BYTES);
}

/* Leaves `offset` at the block's data, whose length goes to *len. */
static int begin_block(struct container *c, uint64_t *count, size_t *len,
		       struct error *err)
{
	struct span head;
	struct cursor in;
	uint64_t left;

	TRY(cancel_check(err));
	TRY(peek(c, c->offset, BLOCK_HEAD_BYTES, &head, err));
	in = cursor_over(head);
	*count = (uint64_t)cursor_zigzag(&in);
	*len = (size_t)cursor_zigzag(&in);
	left = c->size - c->offset - (head.len - cursor_left(&in));
	if (in.failed || *count > LIMIT_BLOCK_BYTES || *len > left ||
	    left - *len < sizeof(c->sync))
		return error_damaged(err,
				     "the Avro block at offset %" PRIu64
				     " is corrupt or cut short",
				     c->offset);
	if (*len > LIMIT_BLOCK_BYTES)
		return error_limit(err, "an Avro block's size",
				   LIMIT_BLOCK_BYTES);
	c->offset = c->size - left;
	return 0;
}

/* Reads `len` bytes and the marker that must follow them. */
static int end_block(struct container *c, size_t len, struct span *data,
		     struct error *err)
{
	TRY(peek(c, c->offset, len + sizeof(c->sync), data, err));
	/* NOLINTNEXTLINE(*NonNullParamChecker): no file means bytes. */
	if (memcmp(data->data + len, c->sync, sizeof(c->sync)) != 0)
		return error_damaged(
			err, "corrupt: no Avro sync marker at offset %" PRIu64,
			c->offset + len);
	c->offset += data->len;
	data->len = len;
	return 0;
}

static int unpack(struct container *c, struct span *data, struct error *err)
{
	struct cursor in = cursor_over(*data);
	bool checked = c->codec == CODEC_SNAPPY;

	if (checked)
		*data = cursor_take(&in, data->len - sizeof(uint32_t));
	TRY(codec_unpack_all(c->codec, *data, LIMIT_BLOCK_BYTES, &c->unpacked,
			     err));
	*data = buffer_span(&c->unpacked);
	if (checked && cursor_big(&in, sizeof(uint32_t)) != codec_crc32(*data))
		return error_damaged(err, "an Avro block fails its checksum");
	return 0;
}

int container_next(struct container *c, struct container_block *block,
		   struct error *err)
{
	size_t len;

	if (c->offset == c->size)
		return 0;
	TRY(begin_block(c, &block->count, &len, err));
	TRY(end_block(c, len, &block->records, err));
	if (c->codec != CODEC_NONE && len)
		TRY(unpack(c, &block->records, err));
	if (block->count > block->records.len ||
	    (!block->count && block->records.len))
		return error_damaged(
			err, "an Avro block's count does not fit its size");
	return 1;
}

int container_skip(struct container *c, uint64_t *count, struct error *err)
{
	struct span nothing;
	size_t len;

	TRY(begin_block(c, count, &len, err));
	c->offset += len;
	return end_block(c, 0, &nothing, err);
}

void container_release(struct container *c)
{
	buffer_release(&c->window);
	buffer_release(&c->unpacked);
}
