/* The content of generated files that are rendered whole. See content.h. */
#pragma once

#include "fs/tree/content.h"

MUST_CHECK int document_measure(struct node *node, struct error *err);

/* Renders now if `eager`, and otherwise at the first read. */
MUST_CHECK int document_open(struct content **out, struct node *node,
			     bool eager, struct error *err);
