/* Generated files, and how each comes to be. */
#pragma once

#include "fs/report/subject.h"

/* What a file's text depends on, beyond its place in the tree. */
enum dependence {
	DEPENDS_ON_CONTEXT, /* outlives commits */
	DEPENDS_ON_ROWS,    /* as that below a snapshot, and else as the next */
	DEPENDS_ON_VERSION,
	DEPENDS_ON_MOMENT, /* made anew for every look */
	DEPENDS_ON_MOUNT,  /* grows with every version that the mount sees */
};

/* A place to resume a feed from. All zeros is its start. */
struct feed_position {
	size_t section, item;
	uint64_t row;
	uint64_t
		rows_before; /* in earlier sections; counted only for a limit */
};

struct feed_chunk {
	struct feed_position start;
	struct buffer text;
	/* When measuring: the bytes of whole lines that were not rendered. */
	uint64_t skipped;
};

/* Of a chunk that is not empty. Its text follows what it skips. */
static inline char feed_chunk_last_byte(const struct feed_chunk *chunk)
{
	return chunk->text.len ? chunk->text.data[chunk->text.len - 1] : '\n';
}

/* Text that is too large to hold, a chunk at a time. */
struct feed {
	/* Replaces `chunk`, reusing its buffer. Gives 1, or 0 at the end. */
	int (*next)(struct feed *feed, struct feed_chunk *chunk,
		    struct error *err);
	void (*destroy)(struct feed *feed);
	/* It holds a share of `memory=`, so it ends when its reader is idle. */
	bool is_heavy;
};

struct feed_request {
	const struct subject *subject; /* outlives the feed */
	int variant;		       /* the report's */
	struct feed_position from;
	bool measuring;
};

/* Has one of `render`, `open`, `assemble` and `text`. */
struct report {
	enum dependence depends;
	int (*render)(const struct subject *subject, struct buffer *out,
		      struct error *err);
	int (*open)(struct feed **out, const struct feed_request *request,
		    struct error *err);
	/* Gives a file that is not empty. `identity` stands for its bytes. */
	int (*assemble)(struct file **out, const struct subject *subject,
			struct digest identity, struct error *err);
	int variant;
	const char *text;
	/* Whether it may be rendered just to learn its size. NULL: always. */
	bool (*is_cheap)(const struct subject *subject);
	/* It is made from data files, even when it is cheap. */
	bool reads_data;
};

static inline void feed_free(struct feed *feed)
{
	if (feed)
		feed->destroy(feed);
}
DEFINE_RELEASE(feed_release, struct feed, feed_free)
