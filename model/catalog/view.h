/* A view's metadata, as Iceberg's view specification has it. */
#pragma once

#include "model/base/buffer.h"

/* The current version. Spans are JSON, lent from the text. */
struct view {
	struct span json;				/* the whole object */
	struct span default_catalog, default_namespace; /* may be empty */
	struct span representations;			/* a list */
};

MUST_CHECK int view_parse(struct view *out, struct span text,
			  struct error *err);
