/* A named catalog's settings, from where PyIceberg keeps them. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/properties.h"

/*
 * Reads the first .pyiceberg.yaml in $PYICEBERG_HOME, the home folder or the
 * working folder, and lays the PYICEBERG_* variables over it. Nested settings
 * get dotted names, and all names are in lower case. If `name` is empty, it
 * gains that of the default catalog. Errors quote no value.
 */
MUST_CHECK int pyiceberg_load(struct properties *out, struct buffer *name,
			      struct error *err);
