#include "model/scan/filter_rows.h"

struct tester {
	struct row_filter *filter;
	const struct row_set *rows;
};

static int test_column(void *context, const struct predicate *predicate,
		       uint8_t *out, struct error *err)
{
	const struct tester *t = context;
	const struct projection *node =
		&t->rows->projection->children[predicate->column];
	const struct column *column =
		&t->rows->batch->children[predicate->column];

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
