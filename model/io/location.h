/* Locations as tables record them. Nothing in one is ever percent-decoded. */
#pragma once

#include "model/base/buffer.h"

struct location {
	struct span scheme;    /* empty for a bare path */
	struct span authority; /* a host or a bucket */
	struct span path;
};

struct location location_split(struct span text);

/* A bare path or a file: URI. */
bool location_is_local(struct span text);
/* In an object store that we can read. */
bool location_is_remote(struct span text);

/*
 * Appends the one spelling of a location: a bare path without "." or empty
 * steps for a local file, and one scheme for each store.
 */
void location_normalise(struct buffer *out, struct span text);

/* What follows, and what precedes, the last '/'. */
struct span location_name(struct span text);
struct span location_folder(struct span text);

/*
 * Whether `text` is `folder` or lies below it, comparing whole steps. If so,
 * *rest (which may be NULL) is what follows: empty, or starting with '/'.
 */
bool location_within(struct span text, struct span folder, struct span *rest);

/* Replaces all of `out` before `rest`, which is its tail, by `root`. */
void location_reroot(struct buffer *out, struct span rest, struct span root);

/*
 * Whether two recorded locations name one file. Where either has no scheme,
 * only the paths count: Impala and Hive mix "hdfs://host/p" and "/p".
 */
bool location_same_file(struct span a, struct span b);

/* Fills in a location, ready for buffer_text(). */
MUST_CHECK int location_join(struct buffer *out, const char *folder,
			     const char *name, struct error *err);
