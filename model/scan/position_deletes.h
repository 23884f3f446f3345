/* The rows of a data file that position deletes and deletion vectors remove. */
#pragma once

#include "model/scan/bitmap.h"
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

struct position_visitor {
	/* `rows`, which one delete file removes, are lent while `used` is. */
	int (*visit)(void *context, const struct delete_item *item,
		     const roaring_bitmap_t *rows, struct error *err);
	void *context;
	struct memo_holds *used;
};

/* The same rows, a delete file at a time. */
MUST_CHECK int position_deletes_visit(const struct table_context *context,
				      const struct delete_match *match,
				      const struct manifest_entry *data,
				      const struct position_visitor *visitor,
				      struct error *err);
