/* config=FILE: an option a line, however an editor has saved it. */
#pragma once

#include "model/base/buffer.h"

/* Is lent each option as NAME or NAME=VALUE. */
struct config_sink {
	int (*take)(void *context, struct span option, struct error *err);
	void *context;
};

MUST_CHECK int config_parse(struct span text, const struct config_sink *sink,
			    struct error *err);

/* The file may be a pipe. */
MUST_CHECK int config_read(const char *path, const struct config_sink *sink,
			   struct error *err);

/* Takes from `rest` up to the next `separator` that no backslash escapes. */
struct span options_split(struct span *rest, char separator);
