/* One slot of a projected column, whether it was read or is a constant. */
#pragma once

#include "model/format/reader.h"

static inline bool cell_is_null(const struct projection *node,
				const struct column *column, size_t slot)
{
	return node->source ? column_is_null(column, slot) :
			      node->constant.is_null;
}

/* For a primitive. */
static inline struct value cell_value(const struct projection *node,
				      const struct column *column, size_t slot)
{
	return node->source ? column_value(column, node->field->type, slot) :
			      node->constant;
}

/* Appends any type as JSON. Equal values give equal text. */
MUST_CHECK int cell_put_json(struct buffer *out, const struct projection *node,
			     const struct column *column, size_t slot,
			     struct error *err);
