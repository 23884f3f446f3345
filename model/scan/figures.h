/* The count of some rows, and each column's nulls, extremes and sum. */
#pragma once

#include "model/base/exact_sum.h"
#include "model/scan/pipeline.h"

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

struct column_figures {
	uint32_t oddities[ODD_KINDS];
	/* Null if the column has no order, or only nulls and NaNs. */
	struct value extremes[EXTREME_KINDS];
	/* The limbs of its exact sum that are not zero. */
	const int64_t *limbs;
	uint32_t first_limb, limb_count;
};

/* Of one batch. */
struct figures {
	size_t rows;
	struct column_figures columns[];
};

static inline bool type_has_sum(struct type type)
{
	return type.kind >= TYPE_INT && type.kind <= TYPE_DECIMAL;
}

/* As value_compare(), but -0 is below 0, so that no tie is left to chance. */
int figures_compare(struct type type, struct value a, struct value b);

/* A scan's sink, whose context is the struct of its columns. */
MUST_CHECK int figures_convert(const void *columns,
			       const struct scan_rows *rows, struct buffer *out,
			       struct error *err);

/* Takes one batch's figures off the front of that sink's output. */
MUST_CHECK int figures_take(struct span *output, const struct field *columns,
			    struct arena *arena, const struct figures **out,
			    struct error *err);
