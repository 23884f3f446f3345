/* A data or delete file, open, with the wanted columns found in it. */
#pragma once

#include "model/format/reader.h"
#include "model/manifest/manifest_entry.h"

/* Opening a file of up to this size costs about as much as reading it. */
#define SMALL_FILE_BYTES (64 * KIB)

/* Starts zeroed. */
struct datafile {
	const struct manifest_entry *entry;
	struct buffer location;
	struct reader *reader;
	struct projection projection;
	struct arena arena;
};

/* `wanted` and `entry` must outlive it. Errors name the file. */
MUST_CHECK int datafile_open(struct datafile *file,
			     const struct table_context *context,
			     const struct manifest_entry *entry,
			     const struct field *wanted, struct error *err);

/* Gives `rc`, naming the file in `err` if that is negative. */
MUST_CHECK int datafile_blame(const struct datafile *file, int rc,
			      struct error *err);

/* Calls `visit` for every batch, on this thread. Errors name the file. */
MUST_CHECK int
datafile_read(const struct datafile *file,
	      int (*visit)(void *context, const struct datafile *file,
			   const struct column *batch, struct error *err),
	      void *context, struct error *err);

void datafile_release(struct datafile *file);

/* The columns of a position delete file: file_path and pos. */
extern const struct field datafile_position_columns;
