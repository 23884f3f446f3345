/* The names of a catalog, as they stand in the tree. */
#pragma once

#include "model/base/buffer.h"

#define STATUS_FOLDER ".icebergfs"

/* Appends the folder's name for one level of a namespace, a table or a view. */
void lake_put_name(struct buffer *out, struct span level);
