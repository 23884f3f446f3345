/* Getting an object's bytes, and checking that they are the ones asked for. */
#pragma once

#include "model/io/remote/fetch.h"
#include "model/io/remote/request.h"

/* An object, held to the version that the first reply showed. */
struct object {
	const struct remote_storage *storage;
	const char *location;

	pthread_mutex_t lock; /* guards the rest */
	bool seen;
	struct file_status status;
};

/* FILE_SIZE_UNKNOWN before the first reply. */
uint64_t object_size(struct object *object);

/* Exactly these bytes. A cut reply is taken up where it ended. */
MUST_CHECK int object_get_range(struct object *object, uint64_t offset,
				size_t len, char *out,
				const struct progress *progress,
				struct error *err);

/*
 * Appends the last `len` bytes, at least 1, or all if there are fewer. A wrong
 * `likely_size` may cost more requests.
 */
MUST_CHECK int object_get_tail(struct object *object, size_t len,
			       uint64_t likely_size, struct buffer *out,
			       struct error *err);

/* Makes `object->status` known. */
MUST_CHECK int object_get_status(struct object *object, struct error *err);

/* Appends a whole object. One longer than `limit` is -EFBIG. */
MUST_CHECK int object_get_all(const struct remote_storage *storage,
			      const char *location, size_t limit,
			      struct buffer *out, struct error *err);
