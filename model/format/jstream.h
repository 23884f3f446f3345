/*
 * Reads a large JSON file through a small window, a value at a time. Spans are
 * valid until the next call.
 */
#pragma once

#include "model/base/jscan.h"
#include "model/io/file.h"

/* Set `file`, which is borrowed and whose size is known; zero the rest. */
struct jstream {
	struct file *file;
	uint64_t offset; /* of the first byte not yet in the window */
	struct buffer window;
	size_t at;
};

/* Gives 1 and consumes `text` if it comes next, after any space; else 0. */
MUST_CHECK int jstream_accept(struct jstream *s, struct span text,
			      struct error *err);
MUST_CHECK int jstream_expect(struct jstream *s, struct span text,
			      struct error *err);

/*
 * Gives 1 if an object or array, which `close` ends, has another item. `index`
 * counts the items taken so far.
 */
MUST_CHECK int jstream_more(struct jstream *s, struct span close, size_t index,
			    struct error *err);

/* Validates the next value. With `fields`, it must be an object. */
MUST_CHECK int jstream_value(struct jstream *s,
			     const struct jscan_field *fields, size_t count,
			     struct span *out, struct error *err);

/* Fails unless only space is left. */
MUST_CHECK int jstream_finish(struct jstream *s, struct error *err);

void jstream_release(struct jstream *s);
