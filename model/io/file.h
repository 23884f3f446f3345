/*
 * An open file in any storage. Safe from several threads. Errors give the cause
 * alone: whoever opened the file adds its name.
 */
#pragma once

#include <stdatomic.h>

#include "model/base/buffer.h"

struct file;

/* Bytes that a reader is about to want. */
struct file_range {
	uint64_t offset;
	uint64_t len;
};

struct file_ops {
	/* All `len` bytes, or an error. */
	int (*read)(struct file *file, uint64_t offset, size_t len, char *out,
		    struct error *err);
	/* Optional: see file_read_tail(), for storage that opens lazily. */
	int (*read_tail)(struct file *file, size_t len, struct buffer *out,
			 struct error *err);
	/* Optional: see file_expect(). Gives a view, or leaves *out alone. */
	int (*expect)(struct file *file, const struct file_range *ranges,
		      size_t count, struct file **out, struct error *err);
	void (*destroy)(struct file *file);
};

#define FILE_SIZE_UNKNOWN UINT64_MAX

struct file {
	const struct file_ops *ops;
	atomic_uint refs;
	/* Remote files learn it from their first reply. */
	_Atomic uint64_t size;
	int fd; /* of a local file; otherwise -1 */
	/* Its opener may set this, to save some stores a request. Not trusted.
	 */
	uint64_t likely_size;
};

/* A range that passes the end of the file is -EBADMSG. */
MUST_CHECK int file_read(struct file *file, uint64_t offset, size_t len,
			 void *out, struct error *err);

/* As file_read(), appending. Checks `len` before it allocates. */
MUST_CHECK int file_read_append(struct file *file, uint64_t offset, size_t len,
				struct buffer *out, struct error *err);

/*
 * Appends the last `len` bytes, or all if there are fewer, in one request.
 * Afterwards `file->size` is known.
 */
MUST_CHECK int file_read_tail(struct file *file, size_t len, struct buffer *out,
			      struct error *err);

MUST_CHECK int file_size(struct file *file, uint64_t *out, struct error *err);

/*
 * Gives a new reference through which to read `ranges`, each from front to
 * back, in pieces of any size, by one thread at a time. Remote storage merges
 * the ranges and reads ahead within a bound; local storage gives `file` itself.
 */
MUST_CHECK int file_expect(struct file *file, const struct file_range *ranges,
			   size_t count, struct file **out, struct error *err);

/* Takes over the buffer's bytes, also on failure. */
MUST_CHECK int file_from_memory(struct file **out, struct buffer *bytes,
				struct error *err);

/* Replaces *file, and ends its reference, by a copy of it in memory. */
MUST_CHECK int file_load(struct file **file, struct error *err);

struct file *file_ref(struct file *file);
void file_unref(struct file *file);
DEFINE_RELEASE(file_release, struct file, file_unref)
