/*
 * A batch's columns, from any depth, side by side as if a file held them so.
 * It borrows the batch's values, and makes only those that no file holds.
 */
#pragma once

#include "model/manifest/manifest_entry.h"
#include "model/scan/row_digest.h"

/* Starts zeroed, and can be filled again. */
struct row_view {
	struct projection projection;
	struct column batch;

	VECTOR(struct projection) nodes;
	VECTOR(struct column) columns; /* shallow copies */
	VECTOR(struct column) made;    /* what each of those does not borrow */
};

/* Where a batch lies, which gives `_file`, `_pos` and row lineage. */
struct batch_place {
	const struct manifest_entry *entry;
	uint64_t first_row;
};

/*
 * Makes `rows` show the children of `flat`, a column list's, whose nested forms
 * are in the batch from column `first` on. Valid until the batch changes.
 */
MUST_CHECK int row_view_pick(struct row_view *view, struct row_set *rows,
			     const struct field *flat, size_t first,
			     struct batch_place place, struct error *err);

/* Makes `rows` show its first `count` columns, with structs spread out. */
MUST_CHECK int row_view_flatten(struct row_view *view, struct row_set *rows,
				size_t count, struct error *err);

/* Makes `rows` show the children of `flat`, which it has at some depth. */
MUST_CHECK int row_view_choose(struct row_view *view, struct row_set *rows,
			       const struct field *flat, struct error *err);

/* Whether flattening puts the field's members in its place. */
static inline bool row_view_spreads(const struct field *field)
{
	return field->type.kind == TYPE_STRUCT && field->child_count;
}

void row_view_release(struct row_view *view);
