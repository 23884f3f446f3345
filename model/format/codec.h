/* Decompression, through the system's libraries. Safe from any thread. */
#pragma once

#include "model/base/buffer.h"

enum codec {
	CODEC_NONE,
	CODEC_DEFLATE, /* raw, with no header */
	CODEC_GZIP,    /* one member or several */
	CODEC_SNAPPY,
	CODEC_ZSTD,
	CODEC_BROTLI,
	CODEC_LZ4, /* one raw block */
	CODEC_BZIP2,
};

/* The most that the codec's format lets `len` bytes unpack to. */
size_t codec_most_bytes(enum codec codec, size_t len);

/* Unpacks into `out`, and gives the length in *len. -ENOSPC if it is small. */
MUST_CHECK int codec_unpack(enum codec codec, struct span in, char *out,
			    size_t capacity, size_t *len, struct error *err);

/*
 * Unpacks in place of what `out` held, for formats that record no length. More
 * than `limit` bytes is -EFBIG.
 */
MUST_CHECK int codec_unpack_all(enum codec codec, struct span in, size_t limit,
				struct buffer *out, struct error *err);

/*
 * Unpacks only the first `len` bytes, where the codec makes that cheap. False
 * if it does not, or on any failure, which codec_unpack() will explain.
 */
bool codec_unpack_front(enum codec codec, struct span in, char *out,
			size_t len);

uint32_t codec_crc32(struct span bytes);
