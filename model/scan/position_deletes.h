/* The rows of a data file that position deletes and deletion vectors remove. */
#pragma once

#include <roaring/roaring.h>

#include "model/scan/delete_index.h"

/*
 * Gives a new bitmap, also when nothing is deleted. `used` gains holds on the
 * memos behind it.
 */
MUST_CHECK int position_deletes_of(roaring_bitmap_t **out,
				   const struct table_context *context,
				   const struct delete_match *match,
				   const struct manifest_entry *data,
				   struct memo_holds *used, struct error *err);

/* Accepts NULL. */
void bitmap_free(roaring_bitmap_t *bitmap);
DEFINE_RELEASE(bitmap_release, roaring_bitmap_t, bitmap_free)

size_t bitmap_bytes(const roaring_bitmap_t *bitmap);
