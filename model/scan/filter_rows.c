#include "model/scan/filter_rows.h"

#include "model/scan/cell.h"

struct tester {
	struct row_filter *filter;
	const struct row_set *rows;
};

/* A variant that holds null is printed as null, and so is null to a filter. */
static int test_variants(const struct predicate *predicate,
			 const struct projection *node,
			 const struct column *column, uint8_t *out,
			 struct error *err)
{
	SCOPED(buffer_release) struct buffer json = { 0 };

	for (size_t i = 0; i < column->count; i++) {
		json.len = 0;
		TRY(cell_put_json(&json, node, column, i, err));
		out[i] = predicate_matches(
			predicate,
			(struct value){ .is_null = span_is(buffer_span(&json),
							   "null") });
	}
	return buffer_check(&json, err);
}

static int test_column(void *context, const struct predicate *predicate,
		       uint8_t *out, struct error *err)
{
	const struct tester *t = context;
	const struct projection *node =
		&t->rows->projection->children[predicate->column];
	const struct column *column =
		&t->rows->batch->children[predicate->column];

	if (node->field->type.kind == TYPE_VARIANT)
		return test_variants(predicate, node, column, out, err);
	if (node->source)
		return row_filter_test(t->filter, predicate, column, out, err);
	row_filter_test_constant(predicate, node->constant, column, out);
	return 0;
}

int filter_rows(struct row_filter *filter, const struct expression *expression,
		const struct row_set *rows, struct buffer *marks,
		struct error *err)
{
	struct tester tester = { .filter = filter, .rows = rows };
	uint8_t *out = buffer_resize(marks, rows->batch->count);

	if (!out)
		return error_memory(err);
	return row_filter_combine(expression, rows->batch->count, test_column,
				  &tester, out, err);
}
