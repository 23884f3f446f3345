/*
 * Bytes that are only ever added to: held in memory up to a bound, and beyond
 * it in an unlinked temporary file. Any threads may add; afterwards any may
 * read, and meanwhile too if nothing is held in memory.
 */
#pragma once

#include <pthread.h>

#include "model/base/buffer.h"

/* Set `max_held_bytes`, and zero the rest. */
struct spill {
	size_t max_held_bytes;

	pthread_mutex_t lock; /* guards the rest */
	struct buffer held;   /* the first bytes */
	/* The others. There is a file unless this is 0. */
	_Atomic uint64_t file_bytes;
	int fd;
};

static inline uint64_t spill_len(const struct spill *spill)
{
	return spill->held.len + spill->file_bytes;
}

/* Tells in `offset`, which may be NULL, where the bytes went. */
MUST_CHECK int spill_add(struct spill *spill, struct span bytes,
			 uint64_t *offset, struct error *err);

/* All `len` bytes, which must have been added. */
MUST_CHECK int spill_read(const struct spill *spill, uint64_t offset,
			  size_t len, void *out, struct error *err);

/* What is left of its file's disk; 0 if it has no file, or none can tell. */
uint64_t spill_free_bytes(const struct spill *spill);

/* Leaves it empty, and fit for use. */
void spill_release(struct spill *spill);
