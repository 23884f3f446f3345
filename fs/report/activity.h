/* Long reads and sizings, as .icebergfs/activity lists them. */
#pragma once

#include <stdatomic.h>

#include "model/base/buffer.h"

/* The caller's storage. Starts zeroed. */
struct activity {
	_Atomic uint64_t bytes; /* the caller keeps it up to date */

	struct activity *next, **link; /* `link` is NULL unless it is listed */
	const char *path, *doing;
	int64_t began_ms;
};

/* Both strings must last until the end. Either call may be repeated. */
void activity_begin(struct activity *activity, const char *path,
		    const char *doing);
void activity_end(struct activity *activity);

/* Appends a TSV table of all that is listed. */
void activity_put_all(struct buffer *out);
