/* Problems worth telling the user: kept for the tree, and sent to a sink. */
#pragma once

#include "model/base/buffer.h"

enum log_sink {
	LOG_TO_STDERR,
	LOG_TO_SYSLOG,
	LOG_TO_NOWHERE
};

void log_set_sink(enum log_sink sink);

/* One line; control characters are escaped. A repeat is logged once. */
PRINTF(1, 2) void log_problem(const char *format, ...);

/* Appends the most recent lines, oldest first, each with its time. */
void log_recent(struct buffer *out);
