/* Generated files that can be read at any offset, once they are laid out. */
#pragma once

#include "fs/tree/content_types.h"

/* As content_measure() and content_open(). */
MUST_CHECK int assembled_measure(struct node *node, enum effort effort,
				 struct error *err);
MUST_CHECK int assembled_open(struct content **out, struct node *node,
			      struct error *err);
