/*
 * The content of generated files that are too large to hold. Each open file has
 * a feed of its own and a window of recent text. See content.h.
 */
#pragma once

#include "fs/tree/content_types.h"

MUST_CHECK int stream_open(struct content **out, struct node *node,
			   struct error *err);

/* Each sets `node->size` if it finds the size. */
bool stream_recall_size(struct node *node);
MUST_CHECK int stream_check_empty(struct node *node, struct error *err);
MUST_CHECK int stream_measure(struct node *node, struct error *err);
