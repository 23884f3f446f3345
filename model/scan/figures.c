/*
 * In the sink's output, each `struct column_figures` is followed by what it
 * points to: its limbs, and the bytes of its extremes. A row's note is one
 * byte, so that it is never empty, and then its values.
 */
#include "model/scan/figures.h"

#include <math.h>

#include "model/scan/cell.h"

bool extreme_is_beaten(enum extreme extreme, struct type type,
		       struct value held, struct value by)
{
	int order;

	if (held.is_null || by.is_null)
		return !by.is_null;
	order = value_compare(type, by, held);
	if (!order && type_held_as(type) == HELD_REAL)
		order = COMPARE(!signbit(by.real), !signbit(held.real));
	return extreme == EXTREME_LEAST ? order < 0 : order > 0;
}

static bool has_order(struct type type)
{
	return type_held_as(type) != HELD_NOTHING && type.kind != TYPE_GEOMETRY;
}

/* Of a column without order, this tells only whether the cell is null. */
static inline struct value value_in(const struct row_set *rows, size_t index,
				    size_t slot, bool is_ordered)
{
	const struct projection *node = &rows->projection->children[index];
	const struct column *column = &rows->batch->children[index];
	const bool is_null = cell_is_null(node, column, slot);

	return is_ordered && !is_null ? cell_value(node, column, slot) :
					(struct value){ .is_null = is_null };
}

static int take_notes(const void *columns, const struct scan_rows *rows,
		      struct buffer *out, struct buffer *ends,
		      struct error *err)
{
	const struct field *root = columns;

	for (size_t i = 0; i < rows->rows.count; i++) {
		buffer_putc(out, 0);
		for (size_t k = 0; k < root->child_count; k++) {
			const struct type type = root->children[k].type;

			value_put_key(out, type,
				      value_in(&rows->rows, k,
					       rows->rows.slots[i],
					       has_order(type)));
		}
		buffer_append(ends, &out->len, sizeof(out->len));
	}
	return buffer_check(out, err);
}

/* Gives a cursor over the values of each row, or NULL without memory. */
static struct cursor *open_notes(const struct scan_rows *rows)
{
	struct cursor *notes =
		buffer_resize(rows->scratch, rows->rows.count * sizeof(*notes));

	for (size_t i = 0; notes && i < rows->rows.count; i++)
		notes[i] = cursor_over(span_after(
			notes_of_row(rows->notes, rows->rows.slots[i]), 1));
	return notes;
}

static void count_real(struct column_figures *figures, struct exact_sum *sum,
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

/* With `notes`, takes the next value from each. The result borrows `sum`. */
static struct column_figures measure(const struct row_set *rows, size_t index,
				     struct type type, struct cursor *notes,
				     struct exact_sum *sum)
{
	const bool is_ordered = has_order(type),
		   is_real = type_held_as(type) == HELD_REAL;
	struct column_figures figures = { .extremes = { VALUE_NULL,
							VALUE_NULL } };

	for (size_t i = 0; i < rows->count; i++) {
		const struct value value =
			notes ? value_take_key(&notes[i], type) :
				value_in(rows, index, rows->slots[i],
					 is_ordered);

		figures.oddities[ODD_NULL] += value.is_null;
		if (value.is_null || !is_ordered)
			continue;
		if (is_real)
			count_real(&figures, sum, value.real);
		else if (type_has_sum(type))
			exact_sum_add_integer(sum, value.integer);
		if (is_real && isnan(value.real))
			continue;
		for (enum extreme e = 0; e < EXTREME_KINDS; e++)
			if (extreme_is_beaten(e, type, figures.extremes[e],
					      value))
				figures.extremes[e] = value;
	}
	figures.sum = exact_sum_shorten(sum);
	return figures;
}

static bool has_bytes(struct type type, struct value extreme)
{
	return type_held_as(type) == HELD_BYTES && !extreme.is_null;
}

static int convert(const void *columns, const struct scan_rows *rows,
		   struct buffer *out, struct error *err)
{
	const struct field *root = columns;
	struct cursor *notes = NULL;

	if (rows->notes && !(notes = open_notes(rows)))
		return error_memory(err);
	buffer_append(out, &rows->rows.count, sizeof(size_t));
	for (size_t k = 0; k < root->child_count; k++) {
		const struct type type = root->children[k].type;
		struct exact_sum sum = { 0 };
		const struct column_figures figures =
			measure(&rows->rows, k, type, notes, &sum);

		buffer_append(out, &figures, sizeof(figures));
		buffer_append(out, figures.sum.limbs,
			      figures.sum.count * sizeof(*sum.limbs));
		for (size_t e = 0; e < EXTREME_KINDS; e++)
			if (has_bytes(type, figures.extremes[e]))
				buffer_put(out, figures.extremes[e].bytes);
	}
	return buffer_check(out, err);
}

struct scan_sink figures_sink(const struct field *columns,
			      struct notebook *notebook)
{
	return (struct scan_sink){
		.convert = convert,
		.context = columns,
		.taker = { notebook, digest_of(SPAN("figures")), take_notes,
			   columns },
	};
}

static void *take(struct cursor *output, void *out, size_t len)
{
	return memcpy(out, cursor_take(output, len).data, len);
}

int64_t figures_take_rows(struct cursor *output)
{
	return (int64_t)cursor_little(output, sizeof(size_t));
}

struct column_figures figures_take(struct cursor *output, struct type type,
				   struct exact_sum *room)
{
	struct column_figures figures;

	take(output, &figures, sizeof(figures));
	figures.sum.limbs = take(output, room->limbs,
				 figures.sum.count * sizeof(*room->limbs));
	for (size_t e = 0; e < EXTREME_KINDS; e++) {
		struct value *extreme = &figures.extremes[e];

		if (has_bytes(type, *extreme))
			extreme->bytes =
				cursor_take(output, extreme->bytes.len);
	}
	return figures;
}
