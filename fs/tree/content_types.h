/* What the kinds of content have in common. content.h chooses between them. */
#pragma once

#include <sys/uio.h>

#include "fs/tree/node.h"

/* How much work finding a size may take. */
enum effort {
	EFFORT_NONE,	   /* renders nothing, and sends no request */
	EFFORT_METADATA,   /* as the next, but reads no data file */
	EFFORT_CHEAP,	   /* only if the file is cheap to render */
	EFFORT_FIRST_BYTE, /* that; or else far enough to know if it is empty */
	EFFORT_ANY,
};

/* Is lent the bytes of one read, which are fewer than asked only at the end. */
struct content_sink {
	int (*take)(void *context, const struct iovec *pieces, int count,
		    struct error *err);
	void *context;
};

/* An open file. Safe from several threads. */
struct content {
	int (*read)(struct content *content, uint64_t offset, size_t len,
		    const struct content_sink *sink, struct error *err);
	void (*close)(struct content *content);
	int fd;		 /* of a raw local file; else -1 */
	bool is_at_hand; /* all of it is in memory */
};

static inline void content_close(struct content *content)
{
	if (content)
		content->close(content);
}
DEFINE_RELEASE(content_release, struct content, content_close)
