/* Generated files: what each is about, and how it comes to be. */
#pragma once

#include "model/catalog/table.h"
#include "model/manifest/fileset.h"

/* Whatever does not apply is NULL. */
struct subject {
	const struct environment *env;
	const char *settings; /* the text of .icebergfs/config */
	bool spreadsheet;

	struct table *table;
	struct metadata *metadata; /* only for DEPENDS_ON_VERSION and _MOMENT */
	struct table_context *context;
	struct snapshot *snapshot;
	bool is_diff;
	struct snapshot *base; /* where a diff starts; NULL for nothing */
	const char *partition; /* K=V steps */
	const char *manifest;  /* recorded locations */
	const char *file;
	int64_t number; /* a schema's id, a time, or `partition_spelling` */
};

/* What a file's text depends on, beyond its place in the tree. */
enum dependence {
	DEPENDS_ON_CONTEXT, /* outlives commits */
	DEPENDS_ON_VERSION,
	DEPENDS_ON_MOMENT, /* made anew for every look */
};

/* A place to resume a feed from. All zeros is its start. */
struct feed_position {
	size_t section, item;
	uint64_t row;
};

struct feed_chunk {
	struct feed_position start;
	struct buffer text;
	uint64_t skipped; /* when measuring: bytes that were not rendered */
};

/* Text that is too large to hold, a chunk at a time. */
struct feed {
	/* Replaces `chunk`, reusing its buffer. Gives 1, or 0 at the end. */
	int (*next)(struct feed *feed, struct feed_chunk *chunk,
		    struct error *err);
	void (*destroy)(struct feed *feed);
};

struct feed_request {
	const struct subject *subject; /* outlives the feed */
	int variant;		       /* the report's */
	struct feed_position from;
	bool measuring;
};

/* Has one of `render`, `open` and `text`. */
struct report {
	enum dependence depends;
	int (*render)(const struct subject *subject, struct buffer *out,
		      struct error *err);
	int (*open)(struct feed **out, const struct feed_request *request,
		    struct error *err);
	int variant;
	const char *text;
	/* Whether it may be rendered just to learn its size. NULL: always. */
	bool (*is_cheap)(const struct subject *subject);
};

/* The subject's files: of its snapshot, partition or manifest. */
static inline struct fileset_query subject_files(const struct subject *subject,
						 enum fileset_content content)
{
	return (struct fileset_query){
		.context = subject->context,
		.snapshot = subject->snapshot,
		.content = content,
		.partition = subject->partition,
		.manifest = subject->manifest,
	};
}

static inline void feed_free(struct feed *feed)
{
	if (feed)
		feed->destroy(feed);
}
DEFINE_RELEASE(feed_release, struct feed, feed_free)
