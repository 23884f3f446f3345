/*
 * The sink's output is a `struct figures`, and then for each column its limbs
 * and the bytes of its extremes. figures_take() points the one at the other.
 */
#include "model/scan/figures.h"

#include <math.h>

#include "model/scan/cell.h"

int figures_compare(struct type type, struct value a, struct value b)
{
	int order = value_compare(type, a, b);

	if (order || type_held_as(type) != HELD_REAL)
		return order;
	return COMPARE(!signbit(a.real), !signbit(b.real));
}

static void note_extremes(struct value *extremes, struct type type,
			  struct value value)
{
	if (extremes[EXTREME_LEAST].is_null)
		extremes[EXTREME_LEAST] = extremes[EXTREME_GREATEST] = value;
	else if (figures_compare(type, value, extremes[EXTREME_LEAST]) < 0)
		extremes[EXTREME_LEAST] = value;
	else if (figures_compare(type, value, extremes[EXTREME_GREATEST]) > 0)
		extremes[EXTREME_GREATEST] = value;
}

static void note_real(struct column_figures *figures, struct exact_sum *sum,
		      double real)
{
	if (isnan(real))
		figures->oddities[ODD_NAN]++;
	else if (isinf(real))
		figures->oddities[real > 0 ? ODD_INFINITY :
					     ODD_MINUS_INFINITY]++;
	else
		exact_sum_add_real(sum, real);
}

static struct column_figures measure(const struct row_set *rows, size_t index,
				     struct exact_sum *sum)
{
	const struct projection *node = &rows->projection->children[index];
	const struct column *column = &rows->batch->children[index];
	const struct type type = node->field->type;
	const enum held_as held = type_held_as(type);
	struct column_figures figures = { .extremes = { VALUE_NULL,
							VALUE_NULL } };

	for (size_t i = 0; i < rows->count; i++) {
		struct value value;

		if (cell_is_null(node, column, rows->slots[i])) {
			figures.oddities[ODD_NULL]++;
			continue;
		}
		if (held == HELD_NOTHING || type.kind == TYPE_GEOMETRY)
			continue;
		value = cell_value(node, column, rows->slots[i]);
		if (held == HELD_REAL)
			note_real(&figures, sum, value.real);
		else if (type_has_sum(type))
			exact_sum_add_integer(sum, value.integer);
		if (held != HELD_REAL || !isnan(value.real))
			note_extremes(figures.extremes, type, value);
	}
	return figures;
}

static bool has_bytes(const struct field *field, struct value extreme)
{
	return type_held_as(field->type) == HELD_BYTES && !extreme.is_null;
}

static size_t head_bytes(const struct field *columns)
{
	return sizeof(struct figures) +
	       columns->child_count * sizeof(struct column_figures);
}

int figures_convert(const void *columns, const struct scan_rows *rows,
		    struct buffer *out, struct error *err)
{
	const struct field *root = columns;
	const size_t start = out->len;

	if (!buffer_extend(out, head_bytes(root)))
		return error_memory(err);
	memcpy(out->data + start, &rows->rows.count, sizeof(size_t));
	for (size_t k = 0; k < root->child_count; k++) {
		struct exact_sum sum = { 0 };
		struct column_figures figures = measure(&rows->rows, k, &sum);
		uint32_t end = EXACT_SUM_LIMBS;

		while (end && !sum.limbs[end - 1])
			end--;
		while (figures.first_limb < end &&
		       !sum.limbs[figures.first_limb])
			figures.first_limb++;
		figures.limb_count = end - figures.first_limb;
		memcpy(out->data + start + sizeof(struct figures) +
			       k * sizeof(figures),
		       &figures, sizeof(figures));
		buffer_append(out, sum.limbs + figures.first_limb,
			      figures.limb_count * sizeof(*sum.limbs));
		for (size_t e = 0; e < EXTREME_KINDS; e++)
			if (has_bytes(&root->children[k], figures.extremes[e]))
				buffer_put(out, figures.extremes[e].bytes);
	}
	return buffer_check(out, err);
}

/* An aligned copy of the next `len` bytes, or NULL. */
static void *take(struct span *output, size_t len, struct arena *arena)
{
	void *copy = arena_array(arena, len, 1);

	if (copy)
		memcpy(copy, output->data, len);
	*output = span_after(*output, len);
	return copy;
}

int figures_take(struct span *output, const struct field *columns,
		 struct arena *arena, const struct figures **out,
		 struct error *err)
{
	struct figures *figures = take(output, head_bytes(columns), arena);
	bool failed = !figures;

	for (size_t k = 0; !failed && k < columns->child_count; k++) {
		struct column_figures *column = &figures->columns[k];

		column->limbs = take(
			output, column->limb_count * sizeof(int64_t), arena);
		failed = !column->limbs;
		for (size_t e = 0; e < EXTREME_KINDS; e++) {
			struct span *bytes = &column->extremes[e].bytes;

			if (!has_bytes(&columns->children[k],
				       column->extremes[e]))
				continue;
			bytes->data = take(output, bytes->len, arena);
			failed |= !bytes->data;
		}
	}
	*out = figures;
	return failed ? error_memory(err) : 0;
}
