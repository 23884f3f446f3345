/*
 * Bytes by location: picks the storage, applies the mount's rules and counts.
 * Locations must be normalised. Errors give the cause alone.
 */
#pragma once

#include "model/io/environment.h"

/* A plain value. Whoever keeps one holds a reference to its `remote`. */
struct file_io {
	const struct environment *env;
	struct storage *remote; /* the object stores; NULL for none */
};

MUST_CHECK int file_io_open(const struct file_io *io, const char *location,
			    struct file **out, struct error *err);

/* Appends a whole file. One longer than `limit` is -EFBIG. */
MUST_CHECK int file_io_read_all(const struct file_io *io, const char *location,
				size_t limit, struct buffer *out,
				struct error *err);

/* Opens a file that will be read from end to end; its size is then known. */
MUST_CHECK int file_io_open_whole(const struct file_io *io,
				  const char *location, size_t limit,
				  struct file **out, struct error *err);

/* See `struct storage_ops` for these two. */
MUST_CHECK int file_io_stat(const struct file_io *io, const char *location,
			    struct file_status *out, struct buffer *real,
			    struct error *err);
MUST_CHECK int file_io_list(const struct file_io *io,
			    const struct storage_query *query,
			    struct error *err);

/* How many threads to spend on small files there: more where they wait. */
size_t file_io_threads(const struct file_io *io, const char *location);
