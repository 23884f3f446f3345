/*
 * Where a streamed file's feed can be resumed, about every megabyte. A memo
 * that all readers of the file add to, from any thread.
 */
#pragma once

#include <pthread.h>

#include "fs/tree/node.h"

struct seek_point {
	uint64_t offset;
	struct feed_position position;
	bool was_skipped; /* the length of what starts here was recalled */
};

struct seek_index {
	struct memo memo;
	_Atomic uint64_t size; /* SIZE_UNKNOWN until someone has seen the end */
	_Atomic char last_byte; /* set before `size` */

	pthread_mutex_t lock;
	VECTOR(struct seek_point) points; /* by offset; guarded by `lock` */
};

/* Each holds the index, until memo_drop(). Peeking may give NULL. */
MUST_CHECK int seek_index_get(const struct node *node, struct seek_index **out,
			      struct error *err);
struct seek_index *seek_index_peek(const struct node *node);

/* The last point at or before `offset`. The start is always one. */
struct seek_point seek_index_before(struct seek_index *index, uint64_t offset);

/* Takes the point if there is none close before it. */
MUST_CHECK int seek_index_offer(struct seek_index *index,
				struct seek_point point, struct error *err);

/* Records how the file ends. Fails if it has been seen to have another size. */
MUST_CHECK int seek_index_end(struct seek_index *index, struct node *node,
			      uint64_t size, char last_byte, struct error *err);
