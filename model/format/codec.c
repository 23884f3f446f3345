#include "model/format/codec.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <pthread.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Each unpacker takes the capacity in *len, and gives 0 or a negative errno. */
struct unpacker {
	const char *name;
	int (*unpack)(struct span in, char *out, size_t *len);
	size_t best_ratio;
};

/* Both libraries' state is costly to make, so each thread keeps its own. */
static pthread_key_t deflate_key, zstd_key;

static void free_deflate(void *state)
{
	libdeflate_free_decompressor(state);
}

static void free_zstd(void *state)
{
	ZSTD_freeDCtx(state);
}

__attribute__((constructor)) static void make_keys(void)
{
	pthread_key_create(&deflate_key, free_deflate);
	pthread_key_create(&zstd_key, free_zstd);
}

static int unpack_none(struct span in, char *out, size_t *len)
{
	if (in.len > *len)
		return -ENOSPC;
	*len = in.len;
	if (in.len)
		memcpy(out, in.data, in.len);
	return 0;
}

static int inflate_one(struct span *in, bool gzip, char *out, size_t *len)
{
	struct libdeflate_decompressor *state =
		pthread_getspecific(deflate_key);
	enum libdeflate_result result;
	size_t used;

	if (!state) {
		state = libdeflate_alloc_decompressor();
		if (!state)
			return -ENOMEM;
		pthread_setspecific(deflate_key, state);
	}
	result = (gzip ? libdeflate_gzip_decompress_ex :
			 libdeflate_deflate_decompress_ex)(
		state, in->data, in->len, out, *len, &used, len);
	if (result != LIBDEFLATE_SUCCESS)
		return result == LIBDEFLATE_INSUFFICIENT_SPACE ? -ENOSPC :
								 -EBADMSG;
	*in = span_after(*in, used);
	return 0;
}

static int unpack_deflate(struct span in, char *out, size_t *len)
{
	return inflate_one(&in, false, out, len);
}

static int unpack_gzip(struct span in, char *out, size_t *len)
{
	size_t capacity = *len;

	*len = 0;
	do {
		size_t member = capacity - *len;

		TRY(inflate_one(&in, true, out + *len, &member));
		*len += member;
	} while (in.len);
	return 0;
}

static int unpack_snappy(struct span in, char *out, size_t *len)
{
	snappy_status status = snappy_uncompress(in.data, in.len, out, len);

	/* Only the declared length has been read, and it may be a lie. */
	if (status == SNAPPY_BUFFER_TOO_SMALL &&
	    snappy_validate_compressed_buffer(in.data, in.len) == SNAPPY_OK)
		return -ENOSPC;
	return status == SNAPPY_OK ? 0 : -EBADMSG;
}

static ZSTD_DCtx *zstd_state(void)
{
	ZSTD_DCtx *state = pthread_getspecific(zstd_key);

	if (!state) {
		state = ZSTD_createDCtx();
		pthread_setspecific(zstd_key, state);
	}
	return state;
}

static int unpack_zstd(struct span in, char *out, size_t *len)
{
	ZSTD_DCtx *state = zstd_state();

	if (!state)
		return -ENOMEM;
	*len = ZSTD_decompressDCtx(state, out, *len, in.data, in.len);
	if (!ZSTD_isError(*len))
		return 0;
	return ZSTD_getErrorCode(*len) == ZSTD_error_dstSize_tooSmall ?
		       -ENOSPC :
		       -EBADMSG;
}

static int unpack_brotli(struct span in, char *out, size_t *len)
{
	return BrotliDecoderDecompress(in.len, (const uint8_t *)in.data, len,
				       (uint8_t *)out) ==
			       BROTLI_DECODER_RESULT_SUCCESS ?
		       0 :
		       -EBADMSG;
}

static int unpack_lz4(struct span in, char *out, size_t *len)
{
	int got = in.len > INT_MAX ?
			  -1 :
			  LZ4_decompress_safe(in.data, out, (int)in.len,
					      (int)MIN(*len, INT_MAX));

	*len = (size_t)got;
	return got < 0 ? -EBADMSG : 0;
}

static int unpack_bzip2(struct span in, char *out, size_t *len)
{
	unsigned got = (unsigned)MIN(*len, UINT_MAX);
	int result = BZ2_bzBuffToBuffDecompress(out, &got, (char *)in.data,
						(unsigned)MIN(in.len, UINT_MAX),
						0, 0);

	*len = got;
	if (result == BZ_MEM_ERROR)
		return -ENOMEM;
	if (result == BZ_OUTBUFF_FULL)
		return -ENOSPC;
	return result == BZ_OK ? 0 : -EBADMSG;
}

static const struct unpacker unpackers[] = {
	[CODEC_NONE] = { "uncompressed", unpack_none, 1 },
	[CODEC_DEFLATE] = { "deflate", unpack_deflate, 1032 },
	[CODEC_GZIP] = { "gzip", unpack_gzip, 1032 },
	[CODEC_SNAPPY] = { "snappy", unpack_snappy, 22 },
	[CODEC_ZSTD] = { "zstd", unpack_zstd, 32768 },
	[CODEC_BROTLI] = { "brotli", unpack_brotli, 16 * MIB },
	[CODEC_LZ4] = { "LZ4", unpack_lz4, 255 },
	[CODEC_BZIP2] = { "bzip2", unpack_bzip2, 4 * MIB },
};

size_t codec_most_bytes(enum codec codec, size_t len)
{
	return len * unpackers[codec].best_ratio;
}

int codec_unpack(enum codec codec, struct span in, char *out, size_t capacity,
		 size_t *len, struct error *err)
{
	int rc;

	*len = capacity;
	rc = unpackers[codec].unpack(in, out, len);
	if (rc == -ENOMEM)
		return error_memory(err);
	/* zstd takes some damage for a lack of room, however much it has. */
	if (rc == -ENOSPC && capacity >= codec_most_bytes(codec, in.len))
		rc = -EBADMSG;
	if (rc < 0)
		return error_set(err, rc, "%s data is %s",
				 unpackers[codec].name,
				 rc == -ENOSPC ? "longer than recorded" :
						 "corrupt or cut short");
	return 0;
}

int codec_unpack_all(enum codec codec, struct span in, size_t limit,
		     struct buffer *out, struct error *err)
{
	size_t capacity = MAX(out->capacity, 4 * in.len + 4 * KIB) - 1;

	for (;; capacity *= 4) {
		size_t len;
		int rc;

		capacity = MIN(capacity, limit);
		out->len = 0;
		if (!buffer_reserve(out, capacity))
			return error_memory(err);
		rc = codec_unpack(codec, in, out->data, capacity, &len, err);
		if (rc == 0)
			out->len = len;
		if (rc != -ENOSPC)
			return rc;
		if (capacity == limit)
			return error_limit(err, "the unpacked size", limit);
	}
}

bool codec_unpack_front(enum codec codec, struct span in, char *out, size_t len)
{
	ZSTD_DCtx *state = codec == CODEC_ZSTD ? zstd_state() : NULL;
	ZSTD_inBuffer from = { in.data, in.len, 0 };
	ZSTD_outBuffer to = { out, len, 0 };
	bool failed;

	if (!state)
		return false;
	failed = ZSTD_isError(ZSTD_decompressStream(state, &to, &from));
	ZSTD_DCtx_reset(state, ZSTD_reset_session_only);
	return !failed && to.pos == len;
}

uint32_t codec_crc32(struct span bytes)
{
	return libdeflate_crc32(0, bytes.data, bytes.len);
}
