/* A catalog's word on which metadata file is a table's current one. */
#pragma once

#include "model/table/source.h"

/* Set `io` and `reason`; the rest may start zeroed. */
struct pointer {
	struct file_io io; /* borrowed */
	const char *reason;
	/* Borrowed, and optional: where a relative location starts from. */
	const char *folder;
	struct digest loaded; /* of the version that was loaded last */
};

/*
 * Ends a table source's load(), given the location as the catalog records it.
 * `text` is the file's valid JSON, if the catalog sent that along, or else
 * empty.
 */
MUST_CHECK int pointer_follow(struct pointer *pointer, struct span recorded,
			      struct span text, const struct metadata *known,
			      struct metadata **out, struct error *err);

/* Fills an empty buffer with the text of a view's metadata file. */
MUST_CHECK int pointer_read_view(const struct pointer *pointer,
				 struct span recorded, struct buffer *out,
				 struct error *err);
