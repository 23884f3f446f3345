/*
 * What a manifest's metrics say about one column of each of its files. A memo,
 * apart from the entries, so that a listing pays for no column's bounds and a
 * filter only for its own.
 */
#pragma once

#include "model/manifest/manifest.h"
#include "model/types/bounds.h"

struct manifest_bounds {
	struct memo memo;
	/* For each live entry, in the order of `struct manifest`. */
	VECTOR(struct bounds) files;
	struct arena arena;
};

/* Holds the bounds, in `field`'s type, until memo_drop(). */
MUST_CHECK int manifest_bounds_get(const struct table_context *context,
				   const struct manifest_file *file,
				   const struct field *field,
				   const struct manifest_bounds **out,
				   struct error *err);
