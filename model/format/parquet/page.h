/* The pages of one column chunk, read, checked and unpacked one at a time. */
#pragma once

#include "model/format/parquet/footer.h"

enum encoding {
	ENCODING_PLAIN = 0,
	ENCODING_PLAIN_DICTIONARY = 2,
	ENCODING_RLE,
	ENCODING_BIT_PACKED,
	ENCODING_DELTA,
	ENCODING_DELTA_LENGTH,
	ENCODING_DELTA_BYTES,
	ENCODING_DICTIONARY,
	ENCODING_SPLIT,
};

enum page_kind {
	PAGE_DATA,
	PAGE_INDEX,
	PAGE_DICTIONARY,
	PAGE_DATA_V2
};

/* What a page's header says of one kind of level. */
struct page_levels {
	int64_t encoding; /* version 1 */
	size_t len;	  /* version 2 */
};

struct page {
	enum page_kind kind;
	size_t entry_count;
	int64_t encoding;
	struct page_levels repetitions, definitions;

	struct file_range range; /* of the header and the body */
	size_t packed_bytes, unpacked_bytes;
	bool is_packed, has_checksum;
	uint32_t checksum;
	struct span part; /* of the header, for its kind; until it is loaded */

	/* Valid until the next page. BUFFER_SLACK more bytes can be read. */
	struct span bytes;
};

/* What the chunks of a row group share. */
struct page_source {
	struct file *file;
	struct buffer scratch; /* mostly for the latest page as stored */
};

struct page_stream {
	struct file_range unread;
	const struct page_codec *codec;
	struct buffer ahead; /* read, and from `ahead_used` on not yet taken */
	size_t ahead_used;
	struct buffer unpacked;

	/*
	 * The first rows need little of a large dictionary, so its page may
	 * come with only the front of its bytes. It is then kept here, still
	 * packed.
	 */
	struct buffer deferred;
	size_t deferred_unpacked_bytes;
};

MUST_CHECK int page_stream_init(struct page_stream *stream,
				const struct chunk *chunk, struct error *err);
void page_stream_release(struct page_stream *stream);

/* Gives 1 with a data or dictionary page, or 0 at the end of the chunk. */
MUST_CHECK int page_next(struct page_stream *stream, struct page_source *source,
			 struct page *out, struct error *err);

/* As page_next(), without `bytes`. page_load() or page_pass() must follow. */
MUST_CHECK int page_peek(struct page_stream *stream, struct file *file,
			 struct page *out, struct error *err);
MUST_CHECK int page_load(struct page_stream *stream, struct page_source *source,
			 struct page *page, struct error *err);
MUST_CHECK int page_pass(struct page_stream *stream, const struct page *page,
			 struct error *err);

/* The Statistics struct, which may be empty, of a data page just peeked at. */
void page_statistics(const struct page *page, struct thrift *out);

/* Goes on with the pages in `range`, and no others. */
void page_stream_move(struct page_stream *stream, struct file_range range);

static inline bool page_is_deferred(const struct page_stream *stream)
{
	return stream->deferred.len > 0;
}

/* Gives the whole of the deferred page, until the source is next used. */
MUST_CHECK int page_take_deferred(struct page_stream *stream,
				  struct page_source *source, struct span *out,
				  struct error *err);

/* Refuses an encoding by name, as -ENOTSUP. `use` ends "not supported for". */
int encoding_refuse(int64_t encoding, const char *use, struct error *err);
