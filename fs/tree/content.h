/* The bytes and the sizes of files. */
#pragma once

#include "fs/tree/content_types.h"

/*
 * Gives 1 with the size in `node->size`, or 0 if it is still unknown. A raw
 * file that cannot be found stays unknown, and fails only when opened.
 */
MUST_CHECK int content_measure(struct node *node, enum effort effort,
			       struct error *err);

/* What to show until the size is known. Never 0, which readers would trust. */
static inline uint64_t content_placeholder(const struct node *node)
{
	return MAX(node->recorded_size, 1);
}

/* Measures the file too, if that is cheap. `node` must outlive the content. */
MUST_CHECK int content_open(struct content **out, struct node *node,
			    struct error *err);

/* The last byte of a file whose size is known and is not 0. */
MUST_CHECK int content_last_byte(struct node *node, char *out,
				 struct error *err);
