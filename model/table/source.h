/* Where a table's current metadata is to be found: a folder, or a catalog. */
#pragma once

#include "model/io/file_io.h"

struct metadata;

/* A metadata file, and what is known about how it was found. */
struct metadata_origin {
	struct file_io io;
	const char *location; /* normalised */
	/* Optional: the file's text, where a catalog has sent it along. */
	struct file *content;
	const char *reason; /* why this file, for table.json */
	/* Found by looking in a folder, so the table may have been moved. */
	bool in_place;
};

/*
 * Reads a version, with one reference in *out. It shares every unchanged node
 * with `previous`, which may be NULL. Errors name the file.
 */
MUST_CHECK int metadata_load(struct metadata **out,
			     const struct metadata_origin *origin,
			     const struct metadata *previous,
			     struct error *err);

struct table_source {
	const struct table_source_ops *ops;
};

struct table_source_ops {
	/*
	 * Gives 1 with the current version in *out, or 0 if that is still
	 * `known`, which is NULL or what the last successful call gave. A table
	 * that has been dropped is -ENOENT. One thread calls at a time.
	 */
	int (*load)(struct table_source *source, const struct metadata *known,
		    struct metadata **out, struct error *err);
	void (*destroy)(struct table_source *source);
};
