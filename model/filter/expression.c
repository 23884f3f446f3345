#include "model/filter/expression.h"

#include <math.h>

#include "model/base/escape.h"

static bool has_value(struct edge edge)
{
	return edge.place == JUST_BELOW || edge.place == JUST_ABOVE;
}

int edge_compare(struct type type, struct edge a, struct edge b)
{
	int order = has_value(a) && has_value(b) ?
			    value_compare(type, a.value, b.value) :
			    0;

	return order ? order : COMPARE(a.place, b.place);
}

struct edge edge_above_prefix(struct span prefix, char *room)
{
	while (prefix.len && (uint8_t)prefix.data[prefix.len - 1] == UINT8_MAX)
		prefix.len--;
	if (!prefix.len)
		return (struct edge){ ABOVE_ALL };
	memcpy(room, prefix.data, prefix.len);
	((uint8_t *)room)[prefix.len - 1]++;
	return (struct edge){ JUST_BELOW, { .bytes = { room, prefix.len } } };
}

bool interval_is_point(struct type type, const struct interval *interval)
{
	return interval->from.place == JUST_BELOW &&
	       interval->to.place == JUST_ABOVE &&
	       !value_compare(type, interval->from.value, interval->to.value);
}

bool predicate_is_list(const struct predicate *predicate)
{
	for (size_t i = 0; i < predicate->interval_count; i++)
		if (!interval_is_point(predicate->field->type,
				       &predicate->intervals[i]))
			return false;
	return !predicate->negated;
}

/* The first interval that shares anything with `range`, or NULL. */
static const struct interval *first_overlap(const struct predicate *predicate,
					    struct interval range)
{
	struct type type = predicate->field->type;
	size_t low = 0, high = predicate->interval_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (edge_compare(type, predicate->intervals[middle].to,
				 range.from) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < predicate->interval_count &&
			       edge_compare(type,
					    predicate->intervals[low].from,
					    range.to) < 0 ?
		       &predicate->intervals[low] :
		       NULL;
}

/* A byte that is not UTF-8 counts as a character. */
static struct span after_character(struct span text)
{
	size_t len = utf8_length(text);

	return span_after(text, MAX(len, 1));
}

/* Only the latest '%' is ever tried again, so no pattern is exponential. */
static bool fits_pattern(struct span text, struct span pattern)
{
	struct span retry_text = { 0 }, retry_pattern = { 0 };

	while (text.len) {
		if (span_skip(&pattern, SPAN("%"))) {
			if (!pattern.len)
				return true;
			retry_pattern = pattern;
			retry_text = text;
		} else if (span_skip(&pattern, SPAN("_"))) {
			text = after_character(text);
		} else if (pattern.len && pattern.data[0] == text.data[0]) {
			pattern = span_after(pattern, 1);
			text = span_after(text, 1);
		} else if (retry_text.len) {
			text = retry_text = after_character(retry_text);
			pattern = retry_pattern;
		} else {
			return false;
		}
	}
	while (span_skip(&pattern, SPAN("%")))
		continue;
	return !pattern.len;
}

static bool needs_pattern(const struct predicate *predicate)
{
	return predicate->pattern.data && !predicate->pattern_is_prefix;
}

bool predicate_matches(const struct predicate *predicate, struct value value)
{
	if (value.is_null)
		return predicate->matches_null;
	if (type_held_as(predicate->field->type) == HELD_REAL &&
	    isnan(value.real))
		return predicate->matches_nan;
	return predicate->negated !=
	       (first_overlap(predicate, interval_of(value, value)) &&
		(!needs_pattern(predicate) ||
		 fits_pattern(value.bytes, predicate->pattern)));
}

bool predicate_may_match_within(const struct predicate *predicate,
				struct interval range)
{
	const struct interval *found = first_overlap(predicate, range);
	struct type type = predicate->field->type;

	/* Bounds that are the wrong way round are not to be believed. */
	if (edge_compare(type, range.from, range.to) >= 0)
		return true;
	if (interval_is_point(type, &range))
		return predicate_matches(predicate, range.from.value);
	if (!predicate->negated)
		return found;
	return !found || needs_pattern(predicate) ||
	       edge_compare(type, found->from, range.from) > 0 ||
	       edge_compare(type, found->to, range.to) < 0;
}

bool predicate_may_match(const struct predicate *predicate,
			 const struct bounds *bounds)
{
	struct interval range = interval_of(bounds->lower, bounds->upper);

	if (predicate->matches_null && !bounds->no_nulls)
		return true;
	if (predicate->matches_nan && !bounds->no_nans &&
	    type_held_as(predicate->field->type) == HELD_REAL)
		return true;
	if (!bounds->has_lower)
		range.from.place = BELOW_ALL;
	if (!bounds->has_upper)
		range.to.place = ABOVE_ALL;
	return !bounds->no_values &&
	       predicate_may_match_within(predicate, range);
}

int expression_holds(const struct expression *expression,
		     int (*test)(void *context,
				 const struct predicate *predicate,
				 struct error *err),
		     void *context, struct error *err)
{
	int undecided = expression->kind == EXPRESSION_AND;

	if (expression->kind == EXPRESSION_PREDICATE)
		return test(context, &expression->predicate, err);
	for (const struct expression *operand = expression->operands; operand;
	     operand = operand->next) {
		int rc = expression_holds(operand, test, context, err);

		if (rc != undecided)
			return rc;
	}
	return undecided;
}
