/* A table found by looking in its folder, or named by one metadata file. */
#pragma once

#include "model/table/source.h"

/*
 * `location` is normalised and absolute, with no '/' at its end: the table's
 * folder, its metadata folder, or a metadata file, which pins that version.
 * Gives -ENOENT if no table is there. Loads no metadata. Keeps its own
 * reference to `io->remote`.
 */
MUST_CHECK int folder_source_new(struct table_source **out,
				 const struct file_io *io, const char *location,
				 struct error *err);
