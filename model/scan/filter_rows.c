#include "model/scan/filter_rows.h"

#include "model/scan/cell.h"

static void test_column(const struct predicate *predicate,
			const struct row_set *rows, char *marks)
{
	const struct projection *node =
		&rows->projection->children[predicate->column];
	const struct column *column = &rows->batch->children[predicate->column];
	bool is_nested = type_is_nested(node->field->type);

	for (size_t i = 0; i < rows->batch->count; i++)
		marks[i] = (char)predicate_matches(
			predicate, is_nested ? (struct value){ cell_is_null(
						       node, column, i) } :
					       cell_value(node, column, i));
}

/*
 * Appends the marks. Each level of the expression works just past its parent.
 */
static int append_marks(const struct expression *expression,
			const struct row_set *rows, struct buffer *marks,
			struct error *err)
{
	const size_t start = marks->len, count = rows->batch->count;
	const bool is_and = expression->kind == EXPRESSION_AND;

	if (!buffer_extend(marks, count))
		return error_memory(err);
	if (expression->kind == EXPRESSION_PREDICATE) {
		test_column(&expression->predicate, rows, marks->data + start);
		return 0;
	}
	memset(marks->data + start, is_and, count);
	for (const struct expression *operand = expression->operands; operand;
	     operand = operand->next) {
		char *ours;

		TRY(append_marks(operand, rows, marks, err));
		ours = marks->data + start;
		for (size_t i = 0; i < count; i++)
			ours[i] = (char)(is_and ? ours[i] & ours[count + i] :
						  ours[i] | ours[count + i]);
		marks->len -= count;
	}
	return 0;
}

int filter_rows(const struct expression *expression, const struct row_set *rows,
		struct buffer *marks, struct error *err)
{
	marks->len = 0;
	return append_marks(expression, rows, marks, err);
}
