/* The count of some rows, and each column's nulls, extremes and sum. */
#pragma once

#include "model/base/cursor.h"
#include "model/base/exact_sum.h"
#include "model/scan/notebook.h"

/* The values that a sum cannot take as terms. */
enum oddity {
	ODD_NULL,
	ODD_NAN,
	ODD_INFINITY,
	ODD_MINUS_INFINITY,
	ODD_KINDS
};

enum extreme {
	EXTREME_LEAST,
	EXTREME_GREATEST,
	EXTREME_KINDS
};

/* Of one batch. */
struct column_figures {
	uint32_t oddities[ODD_KINDS];
	/* Null if the column has no order, or only nulls and NaNs. */
	struct value extremes[EXTREME_KINDS];
	struct short_sum sum;
};

static inline bool type_has_sum(struct type type)
{
	return type.kind >= TYPE_INT && type.kind <= TYPE_DECIMAL;
}

/* Anything beats a null. -0 is below 0, so that no tie is left to chance. */
bool extreme_is_beaten(enum extreme extreme, struct type type,
		       struct value held, struct value by);

/* `columns` are the first of the scan's. The notebook is optional. */
struct scan_sink figures_sink(const struct field *columns,
			      struct notebook *notebook);

/* That sink's output has, for each batch, its count of rows. */
int64_t figures_take_rows(struct cursor *output);

/* Then come each column's figures, which borrow from `output` and `room`. */
struct column_figures figures_take(struct cursor *output, struct type type,
				   struct exact_sum *room);
