/* The content of files that are passed through from storage. See content.h. */
#pragma once

#include "fs/tree/content_types.h"

MUST_CHECK int raw_measure(struct node *node, enum effort effort,
			   struct error *err);
MUST_CHECK int raw_open(struct content **out, struct node *node,
			struct error *err);
MUST_CHECK int raw_last_byte(struct node *node, char *out, struct error *err);

/* Gives the bytes of any file whose size is known, and takes a reference. */
MUST_CHECK int raw_serve(struct content **out, const struct node *node,
			 struct file *file, struct error *err);
