/* Finding a SQLite database. */
#pragma once

#include "model/base/buffer.h"

/*
 * Appends the absolute path, links resolved, that a sqlite: URI stands for. A
 * plain path stands for itself.
 */
MUST_CHECK int sqlite_put_path(struct buffer *out, const char *uri,
			       struct error *err);

/* Whether a local path is that of a regular file which begins as one does. */
bool sqlite_is_database(const char *path);
