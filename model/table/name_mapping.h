/* A name mapping: the ids of columns in files that record none. */
#pragma once

#include "model/base/arena.h"
#include "model/base/error.h"
#include "model/types/field.h"

/* Gives a tree with a child for each name, and only ids and names in it. */
MUST_CHECK int name_mapping_parse(struct field *root, const char *json,
				  struct arena *arena, struct error *err);
