#include "model/scan/cell.h"

#include "model/base/escape.h"
#include "model/base/limits.h"
#include "model/format/variant.h"
#include "model/types/value_text.h"

/* A struct's members, or a map's key and value. */
static int put_members(struct buffer *out, const struct projection *node,
		       const struct column *column, size_t slot,
		       struct error *err)
{
	buffer_putc(out, '{');
	for (size_t i = 0; i < node->child_count; i++) {
		if (i)
			buffer_putc(out, ',');
		escape_json(out, span_of(node->children[i].field->name));
		buffer_putc(out, ':');
		TRY(cell_put_json(out, &node->children[i], &column->children[i],
				  slot, err));
	}
	buffer_putc(out, '}');
	return 0;
}

static int put_items(struct buffer *out, const struct projection *node,
		     const struct column *column, struct slice items,
		     struct error *err)
{
	buffer_putc(out, '[');
	for (size_t i = 0; i < items.len; i++) {
		if (i)
			buffer_putc(out, ',');
		if (node->field->type.kind == TYPE_MAP)
			TRY(put_members(out, node, column, items.start + i,
					err));
		else
			TRY(cell_put_json(out, &node->children[0],
					  &column->children[0], items.start + i,
					  err));
	}
	buffer_putc(out, ']');
	return 0;
}

int cell_put_json(struct buffer *out, const struct projection *node,
		  const struct column *column, size_t slot, struct error *err)
{
	struct type type = node->field->type;

	if (out->len > LIMIT_BATCH_BYTES)
		return error_limit(err, "the text of one batch",
				   LIMIT_BATCH_BYTES);
	if (!type_is_nested(type))
		return value_text_json(out, type,
				       cell_value(node, column, slot), err);
	if (cell_is_null(node, column, slot))
		buffer_puts(out, "null");
	else if (type.kind == TYPE_STRUCT)
		return put_members(out, node, column, slot, err);
	else if (!node->source)
		buffer_put(out, node->constant.bytes);
	else if (type.kind == TYPE_VARIANT)
		return variant_put_slot(out, node, column, slot, err);
	else
		return put_items(out, node, column, column_slice(column, slot),
				 err);
	return 0;
}
