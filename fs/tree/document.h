/* The content of generated files that are rendered whole. See content.h. */
#pragma once

#include "fs/tree/content_types.h"

/* Each gives 1, or 0 if the text comes from a feed and is too long to hold. */
MUST_CHECK int document_measure(struct node *node, struct error *err);

/* Renders now if `eager`, and otherwise at the first read, as no feed may. */
MUST_CHECK int document_open(struct content **out, struct node *node,
			     bool eager, struct error *err);
