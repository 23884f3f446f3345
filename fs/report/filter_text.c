#include "fs/report/filter_text.h"

/* One predicate, as it is being written. */
struct condition {
	struct query_writer *w;
	const struct predicate *predicate;
	const struct column_list *columns;
	struct error *err;
};

static const struct {
	int32_t id;
	const char *names[DIALECT_DUCKDB + 1];
} metadata_names[] = {
	{ COLUMN_FILE, { "_file", "\"$path\"", "_file", "filename" } },
	{ COLUMN_POS, { "_pos", NULL, "_pos", "file_row_number" } },
	{ COLUMN_LIVE, { "_live" } },
	{ COLUMN_LAST_SNAPSHOT, { "_last_snapshot_id" } },
	{ COLUMN_ROW_ID, { "_row_id", NULL, "_row_id", "_row_id" } },
	{ COLUMN_LAST_UPDATED,
	  { "_last_updated_sequence_number", NULL,
	    "_last_updated_sequence_number",
	    "_last_updated_sequence_number" } },
};

void filter_put_metadata_column(struct query_writer *w, int32_t id)
{
	size_t i = 0;

	while (metadata_names[i].id != id)
		i++;
	buffer_puts(w->out, metadata_names[i].names[w->dialect]);
	if (!metadata_names[i].names[w->dialect])
		w->obstacle = metadata_names[i].names[DIALECT_OURS];
}

void filter_put_column(struct query_writer *w, const struct column_list *list,
		       size_t index)
{
	const struct field *column = &list->flat.children[index],
			   *step = &list->nested.children[index];

	if (column_is_metadata(column)) {
		filter_put_metadata_column(w, column->id);
		return;
	}
	for (; step->id != column->id; step = step->children) {
		literal_put_name(w, span_of(step->name));
		buffer_putc(w->out, '.');
	}
	literal_put_name(w, span_of(step->name));
}

static void put_subject(const struct condition *c, const char *after)
{
	filter_put_column(c->w, c->columns, c->predicate->column);
	buffer_puts(c->w->out, after);
}

static int put_value(const struct condition *c, struct edge edge)
{
	return literal_put_value(c->w, c->predicate->field->type, edge.value,
				 c->err);
}

static bool is_point(const struct condition *c, size_t index)
{
	return interval_is_point(c->predicate->field->type,
				 &c->predicate->intervals[index]);
}

static int put_points(const struct condition *c, size_t count)
{
	const char *before = count > 1 ? " IN (" : " = ";

	put_subject(c, "");
	for (size_t i = 0; i < c->predicate->interval_count; i++) {
		if (!is_point(c, i))
			continue;
		buffer_puts(c->w->out, before);
		TRY(put_value(c, c->predicate->intervals[i].from));
		before = ", ";
	}
	buffer_puts(c->w->out, count > 1 ? ")" : "");
	return 0;
}

static int put_range(const struct condition *c, const struct interval *range)
{
	if (range->from.place != BELOW_ALL) {
		put_subject(c,
			    range->from.place == JUST_BELOW ? " >= " : " > ");
		TRY(put_value(c, range->from));
	}
	if (range->to.place == ABOVE_ALL)
		return 0;
	buffer_puts(c->w->out, range->from.place != BELOW_ALL ? " AND " : "");
	put_subject(c, range->to.place == JUST_BELOW ? " < " : " <= ");
	return put_value(c, range->to);
}

/* Spark alone gives a backslash in a pattern a meaning. */
static int put_like(const struct condition *c)
{
	SCOPED(buffer_release) struct buffer doubled = { 0 };
	struct span pattern = c->predicate->pattern;

	for (size_t i = 0; i < pattern.len; i++)
		buffer_repeat(&doubled, pattern.data[i],
			      pattern.data[i] == '\\' &&
					      c->w->dialect == DIALECT_SPARK ?
				      2 :
				      1);
	put_subject(c, " LIKE ");
	literal_put_string(c->w, buffer_span(&doubled));
	return buffer_check(&doubled, c->err);
}

/* The test of values that are neither null nor NaN, before any negation. */
static int put_intervals(const struct condition *c, size_t points)
{
	const char *before = points ? " OR " : "";

	if (c->predicate->pattern.data)
		return put_like(c);
	if (points)
		TRY(put_points(c, points));
	for (size_t i = 0; i < c->predicate->interval_count; i++) {
		if (is_point(c, i))
			continue;
		buffer_puts(c->w->out, before);
		TRY(put_range(c, &c->predicate->intervals[i]));
		before = " OR ";
	}
	return 0;
}

static void put_nan_test(const struct condition *c, bool is_nan)
{
	if (c->w->dialect == DIALECT_OURS) {
		put_subject(c, is_nan ? " IS NAN" : " IS NOT NAN");
		return;
	}
	buffer_printf(c->w->out, "%s%s(", is_nan ? "" : "NOT ",
		      c->w->dialect == DIALECT_TRINO ? "is_nan" : "isnan");
	put_subject(c, ")");
}

static bool spans_everything(const struct predicate *p)
{
	return p->interval_count && !p->pattern.data &&
	       p->intervals->from.place == BELOW_ALL &&
	       p->intervals->to.place == ABOVE_ALL;
}

static int put_some_values(const struct condition *c, bool is_real)
{
	const struct predicate *p = c->predicate;
	/* Engines differ on NaN, and most put it above all else. */
	bool guards =
		is_real && !p->matches_nan &&
		(p->negated ||
		 (c->w->dialect != DIALECT_OURS &&
		  p->intervals[p->interval_count - 1].to.place == ABOVE_ALL));
	size_t points = 0;
	bool brackets;

	for (size_t i = 0; i < p->interval_count; i++)
		points += is_point(c, i);
	brackets = p->negated || p->interval_count - points + !!points > 1;
	buffer_printf(c->w->out, "%s%s", p->negated ? "NOT " : "",
		      brackets ? "(" : "");
	TRY(put_intervals(c, points));
	buffer_printf(c->w->out, "%s%s", brackets ? ")" : "",
		      guards ? " AND " : "");
	if (guards)
		put_nan_test(c, false);
	return 0;
}

/* Up to three alternatives: values, NaN and null. */
static int put_predicate(const struct condition *c)
{
	const struct predicate *p = c->predicate;
	const bool is_real = type_held_as(p->field->type) == HELD_REAL;
	const bool some = p->interval_count && !spans_everything(p);
	const bool all = !some && spans_everything(p) != p->negated;
	const bool nan = is_real && p->matches_nan && !all;
	const int count = (some || all) + nan + p->matches_null;
	struct buffer *out = c->w->out;

	buffer_puts(out, count > 1 ? "(" : count ? "" : "FALSE");
	if (some)
		TRY(put_some_values(c, is_real));
	else if (all && is_real && !p->matches_nan)
		put_nan_test(c, false);
	else if (all)
		put_subject(c, " IS NOT NULL");
	if (nan) {
		buffer_puts(out, some ? " OR " : "");
		put_nan_test(c, true);
	}
	if (p->matches_null) {
		buffer_puts(out, count > 1 ? " OR " : "");
		put_subject(c, " IS NULL");
	}
	buffer_puts(out, count > 1 ? ")" : "");
	return 0;
}

/* An OR is in brackets, and so binds as tightly as a predicate. */
static int put_expression(struct condition c, const struct expression *e,
			  const char *between)
{
	const bool is_or = e->kind == EXPRESSION_OR;

	c.predicate = &e->predicate;
	if (e->kind == EXPRESSION_PREDICATE)
		return put_predicate(&c);
	if (!e->operands) {
		buffer_puts(c.w->out, is_or ? "FALSE" : "TRUE");
		return 0;
	}
	buffer_puts(c.w->out, is_or ? "(" : "");
	for (const struct expression *operand = e->operands; operand;
	     operand = operand->next) {
		TRY(put_expression(c, operand, " AND "));
		if (operand->next)
			buffer_puts(c.w->out, is_or ? " OR " : between);
	}
	buffer_puts(c.w->out, is_or ? ")" : "");
	return 0;
}

int filter_put(struct query_writer *w, const struct filter *filter,
	       const char *between, struct error *err)
{
	return put_expression((struct condition){ .w = w,
						  .columns = &filter->columns,
						  .err = err },
			      filter->expression, between);
}
