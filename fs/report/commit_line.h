/* A line of commits.log. */
#pragma once

#include "model/table/snapshot.h"

void commit_line_put(struct buffer *out, const struct snapshot *snapshot);
