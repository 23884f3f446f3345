/* Sets of a file's rows, where NULL stands for the empty one. */
#pragma once

#include <roaring/roaring.h>

#include "model/base/error.h"

/* Unites two sets. */
MUST_CHECK int bitmap_add(roaring_bitmap_t **to, const roaring_bitmap_t *rows,
			  struct error *err);

MUST_CHECK int bitmap_add_row(roaring_bitmap_t **to, uint32_t row,
			      struct error *err);

/* At the first position from `row` on. The set must not be NULL. */
roaring_uint32_iterator_t bitmap_seek(const roaring_bitmap_t *bitmap,
				      uint64_t row);

size_t bitmap_bytes(const roaring_bitmap_t *bitmap);

void bitmap_free(roaring_bitmap_t *bitmap);
DEFINE_RELEASE(bitmap_release, roaring_bitmap_t, bitmap_free)
