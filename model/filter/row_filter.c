/*
 * predicate_matches() says what is right. The loops here are quicker ways to
 * the same answer for the commonest cases: each marks the slots whose values
 * lie in one interval.
 */
#include "model/filter/row_filter.h"

#include <math.h>

#include "model/base/stats.h"

/* With more, a search for each value beats a pass for each interval. */
#define FEW_INTERVALS 16

/* The first integer above an edge, which may be past those of 64 bits. */
static int128_t integer_above(struct edge edge)
{
	const int128_t past_all = (int128_t)INT64_MAX + 1;

	if (edge.place == BELOW_ALL || edge.place == ABOVE_ALL)
		return edge.place == BELOW_ALL ? INT64_MIN : past_all;
	if (edge.value.integer < INT64_MIN || edge.value.integer > INT64_MAX)
		return edge.value.integer < 0 ? INT64_MIN : past_all;
	return edge.value.integer + (edge.place == JUST_ABOVE);
}

static void mark_integers(const struct interval *interval,
			  const struct column *column, uint8_t *restrict out)
{
	const uint64_t *values = buffer_items(&column->values);
	int128_t from = integer_above(interval->from);
	int128_t to = integer_above(interval->to);
	uint64_t first = (uint64_t)from, span = (uint64_t)(to - from - 1);
	size_t count = from < to ? column->count : 0;

	/* A value below the first wraps around to a large one. */
	for (size_t i = 0; i < count; i++)
		out[i] |= values[i] - first <= span;
}

/* The nearest real on one side of an edge. If there is none, NaN. */
static double real_beside(struct edge edge, double side)
{
	bool is_end = edge.place == BELOW_ALL || edge.place == ABOVE_ALL;
	double value =
		is_end ? copysign(INFINITY, edge.place) : edge.value.real;

	if ((edge.place < 0) == (side > 0))
		return value;
	return value == side ? NAN : nextafter(value, side);
}

static void mark_reals(const struct interval *interval,
		       const struct column *column, uint8_t *restrict out)
{
	const double *values = buffer_items(&column->values);
	double least = real_beside(interval->from, INFINITY);
	double most = real_beside(interval->to, -INFINITY);
	size_t count = column->count;

	for (size_t i = 0; i < count; i++)
		out[i] |= (values[i] >= least) & (values[i] <= most);
}

/* For an interval that is one value. */
static void mark_bytes(const struct interval *interval,
		       const struct column *column, uint8_t *restrict out)
{
	const struct slice *slices = buffer_items(&column->values);
	const char *bytes = buffer_span(&column->bytes).data;
	struct span wanted = interval->from.value.bytes;
	size_t count = column->count, last = wanted.len - 1;

	/* Values that share a prefix are told apart soonest at their end. */
	for (size_t i = 0; i < count; i++) {
		const char *value = bytes + slices[i].start;

		if (slices[i].len == wanted.len &&
		    (!wanted.len || (value[last] == wanted.data[last] &&
				     !memcmp(value, wanted.data, last))))
			out[i] = 1;
	}
}

/* False if the predicate is none of the common cases. */
static bool mark_quickly(const struct predicate *predicate,
			 const struct column *column, uint8_t *restrict out)
{
	enum held_as held = type_held_as(predicate->field->type);
	const double *reals = buffer_items(&column->values);
	size_t count = column->count;

	if (predicate->interval_count > FEW_INTERVALS ||
	    predicate->pattern.data)
		return false;
	memset(out, 0, count);
	for (size_t i = 0; i < predicate->interval_count; i++) {
		const struct interval *interval = &predicate->intervals[i];

		if (held == HELD_INTEGER)
			mark_integers(interval, column, out);
		else if (held == HELD_REAL)
			mark_reals(interval, column, out);
		else if (held == HELD_BYTES &&
			 interval_is_point(predicate->field->type, interval))
			mark_bytes(interval, column, out);
		else
			return false;
	}
	if (predicate->negated)
		for (size_t i = 0; i < count; i++)
			out[i] ^= 1;
	if (held == HELD_REAL && predicate->matches_nan != predicate->negated)
		for (size_t i = 0; i < count; i++)
			out[i] ^= reals[i] != reals[i];
	return true;
}

/* For a column without a dictionary. Null slots are left to the caller. */
static void mark_values(const struct predicate *predicate,
			const struct column *column, uint8_t *out)
{
	struct type type = predicate->field->type;

	stats_add(COUNT_VALUES_TESTED, (int64_t)column->count);
	if (type_held_as(type) == HELD_NOTHING)
		memset(out, predicate_matches(predicate, (struct value){ 0 }),
		       column->count);
	else if (!mark_quickly(predicate, column, out))
		for (size_t i = 0; i < column->count; i++)
			out[i] = predicate_matches(
				predicate, column_value(column, type, i));
}

static int match_entries(struct row_filter *filter,
			 const struct predicate *predicate,
			 struct dictionary *dictionary, const uint8_t **out,
			 struct error *err)
{
	struct entry_matches *known;
	size_t i = 0;

	while (i < filter->known.count &&
	       filter->known.items[i].predicate != predicate)
		i++;
	if (i == filter->known.count)
		TRY(vector_add(&filter->known, err,
			       (struct entry_matches){ predicate }));
	known = &filter->known.items[i];
	if (known->dictionary != dictionary) {
		if (!buffer_resize(&known->matches, dictionary->entries.count))
			return error_memory(err);
		mark_values(predicate, &dictionary->entries,
			    buffer_items(&known->matches));
		dictionary_unref(known->dictionary);
		known->dictionary = dictionary_ref(dictionary);
	}
	*out = buffer_items(&known->matches);
	return 0;
}

static void mark_nulls(const struct predicate *predicate,
		       const struct column *column, uint8_t *restrict out)
{
	const uint8_t *valid = buffer_items(&column->valid);
	uint8_t if_null = predicate->matches_null;
	size_t count = column->valid.len ? column->count : 0;

	for (size_t i = 0; i < count; i++)
		out[i] = valid[i] ? out[i] : if_null;
}

void row_filter_test_constant(const struct predicate *predicate,
			      struct value constant,
			      const struct column *column, uint8_t *out)
{
	memset(out, predicate_matches(predicate, constant), column->count);
	mark_nulls(predicate, column, out);
}

int row_filter_test(struct row_filter *filter,
		    const struct predicate *predicate,
		    const struct column *column, uint8_t *restrict out,
		    struct error *err)
{
	const uint8_t *entries;
	const uint64_t *codes = buffer_items(&column->values);
	size_t count = column->count;

	if (column->dictionary) {
		TRY(match_entries(filter, predicate, column->dictionary,
				  &entries, err));
		for (size_t i = 0; i < count; i++)
			out[i] = entries[codes[i]];
	} else {
		mark_values(predicate, column, out);
	}
	mark_nulls(predicate, column, out);
	return 0;
}

int row_filter_combine(const struct expression *expression, size_t count,
		       int (*test)(void *context,
				   const struct predicate *predicate,
				   uint8_t *out, struct error *err),
		       void *context, uint8_t *restrict out, struct error *err)
{
	SCOPED(buffer_release) struct buffer scratch = { 0 };
	uint8_t undecided = expression->kind == EXPRESSION_AND, *own;

	if (expression->kind == EXPRESSION_PREDICATE)
		return test(context, &expression->predicate, out, err);
	own = buffer_resize(&scratch, count);
	if (!own)
		return error_memory(err);
	memset(out, undecided, count);
	for (const struct expression *operand = expression->operands;
	     operand && memchr(out, undecided, count);
	     operand = operand->next) {
		TRY(row_filter_combine(operand, count, test, context, own,
				       err));
		for (size_t i = 0; i < count; i++)
			out[i] = out[i] == undecided ? own[i] : out[i];
	}
	return 0;
}

void row_filter_release(struct row_filter *filter)
{
	for (size_t i = 0; i < filter->known.count; i++) {
		dictionary_unref(filter->known.items[i].dictionary);
		buffer_release(&filter->known.items[i].matches);
	}
	vector_release(&filter->known);
}
