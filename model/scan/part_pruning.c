/*
 * The cheapest evidence comes first. The footer's statistics cost nothing, so
 * they judge the whole filter before anything is read. Then each predicate
 * narrows the rows that are left by a bloom filter, the pages' statistics and a
 * dictionary, and stops as soon as there are none.
 */
#include "model/scan/part_pruning.h"

#include <math.h>

#include "model/filter/row_filter.h"
#include "model/format/part_index.h"

#define POSITION_STEP 512 /* rows that are judged together by `_pos` */

/* What has been read about one of the filter's columns. */
struct evidence {
	const struct projection *column; /* NULL if there is none to be had */
	struct bounds bounds;
	bool has_pages, has_dictionary;
	struct page_list pages;
	struct dictionary *dictionary;
};

struct pruner {
	struct part_index *index;
	VECTOR(struct evidence) columns;
};

/* The file's own values for a column, or NULL. */
static const struct projection *find_stored(const struct projection *node,
					    const struct field *field)
{
	while (node->source && node->field->id != field->id)
		node = node->children;
	if (type_is_nested(field->type) || column_is_metadata(field))
		return NULL;
	return node->source ? node : NULL;
}

static struct bounds bound_between(struct value lower, struct value upper)
{
	return (struct bounds){ .has_lower = true,
				.has_upper = true,
				.lower = lower,
				.upper = upper,
				.no_nulls = true,
				.no_nans = true };
}

static struct bounds bound_positions(struct row_range rows)
{
	return bound_between((struct value){ .integer = rows.begin },
			     (struct value){ .integer = rows.end - 1 });
}

/* For a position, or a constant that no struct can turn into a null. */
static struct bounds bound_unstored(const struct pruner *p,
				    const struct projection *node,
				    const struct field *field)
{
	struct value value = node->constant;

	if (field->id == COLUMN_POS)
		return bound_positions(p->index->rows);
	if (node->source || node->field->id != field->id ||
	    column_is_metadata(field) || type_is_nested(field->type))
		return (struct bounds){ 0 };
	if (value.is_null)
		return (struct bounds){ .no_values = true, .no_nans = true };
	if (type_held_as(field->type) == HELD_REAL && isnan(value.real))
		return (struct bounds){ .no_values = true, .no_nulls = true };
	return bound_between(value, value);
}

static int gather_bounds(struct pruner *p, const struct part_query *query,
			 struct error *err)
{
	const struct field *flat = &query->filter->columns.flat;

	for (size_t i = 0; i < flat->child_count; i++) {
		const struct field *field = &flat->children[i];
		struct evidence evidence = {
			.column = find_stored(&query->columns[i], field)
		};

		if (evidence.column)
			TRY(part_index_bounds(p->index, evidence.column,
					      &evidence.bounds, err));
		else
			evidence.bounds =
				bound_unstored(p, &query->columns[i], field);
		TRY(vector_add(&p->columns, err, evidence));
	}
	return 0;
}

static int some_may_match(void *pruner, const struct predicate *predicate,
			  struct error *err)
{
	const struct pruner *p = pruner;
	const struct evidence *evidence = &p->columns.items[predicate->column];

	(void)err;
	return type_is_nested(predicate->field->type) ||
	       predicate_may_match(predicate, &evidence->bounds);
}

static int all_must_match(void *pruner, const struct predicate *predicate,
			  struct error *err)
{
	struct predicate opposite = *predicate;

	opposite.negated = !predicate->negated;
	opposite.matches_null = !predicate->matches_null;
	opposite.matches_nan = !predicate->matches_nan;
	return !some_may_match(pruner, &opposite, err);
}

/* Bloom filters and dictionaries know nothing of nulls. */
static bool null_may_match(const struct evidence *evidence,
			   const struct predicate *predicate)
{
	return predicate->matches_null && !evidence->bounds.no_nulls;
}

static int narrow_by_bloom(struct pruner *p, const struct evidence *evidence,
			   const struct predicate *predicate,
			   struct row_ranges *rows, struct error *err)
{
	SCOPED(vector_release) VECTOR(struct value) values = { 0 };

	if (!predicate_is_list(predicate) || !predicate->interval_count ||
	    null_may_match(evidence, predicate) ||
	    (predicate->matches_nan && !evidence->bounds.no_nans))
		return 0;
	for (size_t i = 0; i < predicate->interval_count; i++)
		TRY(vector_add(&values, err,
			       predicate->intervals[i].from.value));
	return part_index_find(p->index, evidence->column, values.items,
			       values.count, rows, err);
}

static int narrow_by_pages(struct pruner *p, struct evidence *evidence,
			   const struct predicate *predicate,
			   struct row_ranges *rows, struct error *err)
{
	SCOPED(vector_release) struct row_ranges left = { 0 };
	struct page_list *pages = &evidence->pages;

	if (!evidence->has_pages)
		TRY(part_index_pages(p->index, evidence->column, pages, err));
	evidence->has_pages = true;
	for (size_t i = 0; i < pages->count; i++)
		if (predicate_may_match(predicate, &pages->items[i].bounds))
			TRY(row_ranges_add(&left, pages->items[i].rows, err));
	return pages->count ? row_ranges_intersect(rows, &left, err) : 0;
}

static int narrow_by_dictionary(struct pruner *p, struct evidence *evidence,
				const struct predicate *predicate,
				struct row_ranges *rows, struct error *err)
{
	SCOPED(buffer_release) struct buffer matches = { 0 };
	struct row_filter unused = { 0 }; /* entries have no dictionary */
	const struct column *entries;

	if (null_may_match(evidence, predicate))
		return 0;
	if (!evidence->has_dictionary)
		TRY(part_index_dictionary(p->index, evidence->column,
					  &evidence->dictionary, err));
	evidence->has_dictionary = true;
	if (!evidence->dictionary)
		return 0;
	entries = &evidence->dictionary->entries;
	if (!buffer_resize(&matches, entries->count))
		return error_memory(err);
	TRY(row_filter_test(&unused, predicate, entries, buffer_items(&matches),
			    err));
	if (!memchr(matches.data, 1, matches.len))
		rows->count = 0;
	return 0;
}

static int narrow_by_position(struct pruner *p,
			      const struct predicate *predicate,
			      struct row_ranges *rows, struct error *err)
{
	SCOPED(vector_release) struct row_ranges left = { 0 };
	struct row_range all = p->index->rows;

	for (uint64_t row = all.begin; row < all.end; row += POSITION_STEP) {
		struct row_range some = { row,
					  MIN(row + POSITION_STEP, all.end) };
		struct bounds bounds = bound_positions(some);

		if (predicate_may_match(predicate, &bounds))
			TRY(row_ranges_add(&left, some, err));
	}
	return row_ranges_intersect(rows, &left, err);
}

static int narrow_by_predicate(struct pruner *p,
			       const struct predicate *predicate,
			       struct row_ranges *rows, struct error *err)
{
	struct evidence *evidence = &p->columns.items[predicate->column];

	if (!some_may_match(p, predicate, err))
		rows->count = 0;
	if (rows->count && predicate->field->id == COLUMN_POS)
		return narrow_by_position(p, predicate, rows, err);
	if (!evidence->column || all_must_match(p, predicate, err))
		return 0;
	if (rows->count)
		TRY(narrow_by_bloom(p, evidence, predicate, rows, err));
	if (rows->count)
		TRY(narrow_by_pages(p, evidence, predicate, rows, err));
	if (rows->count)
		TRY(narrow_by_dictionary(p, evidence, predicate, rows, err));
	return 0;
}

static int narrow(struct pruner *p, const struct expression *expression,
		  struct row_ranges *rows, struct error *err)
{
	SCOPED(vector_release) struct row_ranges any = { 0 };
	const struct expression *operand = expression->operands;

	if (expression->kind == EXPRESSION_PREDICATE)
		return narrow_by_predicate(p, &expression->predicate, rows,
					   err);
	if (expression->kind == EXPRESSION_AND) {
		for (; operand && rows->count; operand = operand->next)
			TRY(narrow(p, operand, rows, err));
		return 0;
	}
	for (; operand && row_ranges_total(&any) < row_ranges_total(rows);
	     operand = operand->next) {
		SCOPED(vector_release) struct row_ranges own = { 0 };

		TRY(row_ranges_copy(&own, rows, p->index->rows, err));
		TRY(narrow(p, operand, &own, err));
		TRY(row_ranges_unite(&any, &own, err));
	}
	return row_ranges_intersect(rows, &any, err);
}

static void pruner_release(struct pruner *p)
{
	for (size_t i = 0; i < p->columns.count; i++) {
		vector_release(&p->columns.items[i].pages);
		dictionary_unref(p->columns.items[i].dictionary);
	}
	vector_release(&p->columns);
	part_index_free(p->index);
}

int part_prune(const struct part_query *query, struct row_ranges *rows,
	       struct error *err)
{
	const struct expression *expression = query->filter->expression;
	SCOPED(pruner_release) struct pruner p = { 0 };

	TRY(part_index_new(&p.index, query->reader, query->part, err));
	TRY(gather_bounds(&p, query, err));
	if (expression_holds(expression, all_must_match, &p, err) > 0)
		return 1;
	if (expression_holds(expression, some_may_match, &p, err) > 0)
		return narrow(&p, expression, rows, err);
	rows->count = 0;
	return 0;
}
