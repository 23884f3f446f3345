/* One slot of a projected column, whether it was read or is a constant. */
#pragma once

#include "model/format/reader.h"

static inline bool cell_is_null(const struct projection *node,
				const struct column *column, size_t slot)
{
	/* In a row view, a constant is null wherever its struct is. */
	return column_is_null(column, slot) ||
	       (!node->source && node->constant.is_null);
}

/* For a primitive. */
static inline struct value cell_value(const struct projection *node,
				      const struct column *column, size_t slot)
{
	if (node->source)
		return column_value(column, node->field->type, slot);
	return column_is_null(column, slot) ? VALUE_NULL : node->constant;
}

/* Appends any type as JSON. Equal values give equal text. */
MUST_CHECK int cell_put_json(struct buffer *out, const struct projection *node,
			     const struct column *column, size_t slot,
			     struct error *err);
