/* --ls and --cat: the tree without a mount. */
#pragma once

#include "fs/tree/tree.h"

/* Both write to standard output. Errors name the path. */
MUST_CHECK int browse_list(struct tree *tree, const char *path,
			   struct error *err);
MUST_CHECK int browse_print(struct tree *tree, const char *path,
			    struct error *err);
