/*
 * Reading ahead along one range of a remote file: a chunk is read from while
 * the next arrives. Any read gets the right bytes; only those that move forward
 * get them sooner. One thread at a time.
 */
#pragma once

#include "model/io/remote/fetch.h"

/* Set all but `chunks`, which start zeroed. */
struct readahead {
	struct remote *remote;
	uint64_t next; /* the first byte not yet asked for */
	uint64_t end;
	size_t chunk_bytes; /* doubles with each chunk, if the budget allows */
	size_t chunk_max_bytes;
	struct fetch *chunks[2]; /* the second follows the first, or is NULL */
};

/* Asks for the first chunk, unless one is in hand. */
void readahead_prime(struct readahead *ahead);

/* The bytes that have been asked for, and not yet let go. */
struct file_range readahead_window(const struct readahead *ahead);

MUST_CHECK int readahead_read(struct readahead *ahead, uint64_t offset,
			      size_t len, char *out, struct error *err);

/* Ends the fetches without waiting, so that many can end together. */
void readahead_abandon(struct readahead *ahead);

/* Lets go of the chunks. It can still be used. */
void readahead_clear(struct readahead *ahead);
