/*
 * A folder or prefix with tables below it. A folder is a table if its metadata
 * folder holds a metadata file, and otherwise a namespace. Names that start
 * with a dot are neither.
 */
#pragma once

#include "model/catalog/catalog.h"

/*
 * `root` is normalised and absolute. Fails unless some table lies not far below
 * it. Keeps its own reference to `io->remote`.
 */
MUST_CHECK int warehouse_new(struct catalog **out, const struct file_io *io,
			     const char *root, struct error *err);
