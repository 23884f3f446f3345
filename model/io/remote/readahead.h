/*
 * Reading ahead along one range of a remote file: a chunk is read from while
 * the next arrives. Any read gets the right bytes; only those that move forward
 * get them sooner. One thread at a time.
 */
#pragma once

#include "model/io/remote/fetch.h"

/* Set all but `chunks`, which start zeroed. */
struct lane {
	struct remote *remote;
	uint64_t next; /* the first byte not yet asked for */
	uint64_t end;
	size_t chunk_bytes; /* doubles with each chunk, up to the maximum */
	size_t chunk_max_bytes;
	struct fetch *chunks[2]; /* the second follows the first, or is NULL */
};

/* Asks for the first chunk, unless one is in hand. */
void lane_prime(struct lane *lane);

/* The bytes that have been asked for, and not yet let go. */
struct file_range lane_window(const struct lane *lane);

MUST_CHECK int lane_read(struct lane *lane, uint64_t offset, size_t len,
			 char *out, struct error *err);

/* Ends the fetches without waiting, so that many can end together. */
void lane_abandon(struct lane *lane);

/* Lets go of the chunks. The lane can still be used. */
void lane_clear(struct lane *lane);
