/* The values of columns that a file does not hold. */
#pragma once

#include "model/types/value.h"

/*
 * Reads a default, which is in the specification's JSON form or empty, as a
 * projection's `constant` holds it.
 */
MUST_CHECK int constant_parse(const struct field *field, struct span json,
			      struct arena *arena, struct value *out,
			      struct error *err);

/* The default for a child of a struct whose own default is `json`. */
struct span constant_member(struct span json, const struct field *child);
