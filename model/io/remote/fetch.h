/*
 * A range of a remote file on its way into memory, on a thread of its own if
 * the budget has one. Its bytes count against the budget, and are never
 * refused: whoever starts a fetch sizes it by what is left.
 */
#pragma once

#include "model/io/file.h"

/* Told how many bytes at the front of a range have arrived. */
struct progress {
	void (*report)(void *context, size_t len);
	void *context;
};

/* A file whose every read is a request. Safe from several threads. */
struct remote {
	/* All `len` bytes, or an error. `progress` may be NULL. */
	int (*read)(struct remote *remote, uint64_t offset, size_t len,
		    char *out, const struct progress *progress,
		    struct error *err);
};

struct fetch;

/* NULL without memory. `remote` must outlive the fetch. */
struct fetch *fetch_start(struct remote *remote, struct file_range range);

struct file_range fetch_range(const struct fetch *fetch);

/* Waits for just these bytes, which lie in the range. One thread at a time. */
MUST_CHECK int fetch_read(struct fetch *fetch, uint64_t offset, size_t len,
			  char *out, struct error *err);

/* Tells the thread to give up, without waiting. Both accept NULL. */
void fetch_abandon(struct fetch *fetch);
void fetch_free(struct fetch *fetch);
