/*
 * A filter's logic, bound to columns and their types. Immutable.
 *
 * It has no NOT: the parser pushes each one down into the predicates, which is
 * sound in three-valued logic. So "unknown" never needs to be told from
 * "false", and a row counts exactly when ANDs and ORs of plain tests say so.
 * Every comparison becomes a set of intervals, and one test of those against
 * bounds serves each level of pruning.
 */
#pragma once

#include "model/types/bounds.h"

enum edge_place {
	BELOW_ALL = -2,
	JUST_BELOW = -1,
	JUST_ABOVE = 1,
	ABOVE_ALL = 2
};

/* A place between values, so that no interval needs open and closed ends. */
struct edge {
	enum edge_place place;
	struct value value; /* for JUST_BELOW and JUST_ABOVE; never NaN */
};

struct interval {
	struct edge from, to;
};

struct predicate {
	size_t column; /* its place among the filter's columns */
	const struct field *field;
	bool matches_null, matches_nan;

	/*
	 * Any other value matches if it is in one of these and fits the
	 * pattern, or else if `negated`. They ascend, and do not touch.
	 */
	const struct interval *intervals;
	size_t interval_count;
	struct span pattern;	/* of LIKE; `data` is NULL if there is none */
	bool pattern_is_prefix; /* so the interval alone decides */
	bool negated;
};

enum expression_kind {
	EXPRESSION_AND, /* true if it has no operands */
	EXPRESSION_OR,	/* false if it has none */
	EXPRESSION_PREDICATE
};

struct expression {
	enum expression_kind kind;
	const struct expression *operands; /* the first */
	const struct expression *next;	   /* operand of the same parent */
	struct predicate predicate;
};

int edge_compare(struct type type, struct edge a, struct edge b);

static inline struct interval interval_of(struct value lower,
					  struct value upper)
{
	return (struct interval){ { JUST_BELOW, lower },
				  { JUST_ABOVE, upper } };
}

/* The edge above all that starts with `prefix`. `room` must hold a copy. */
struct edge edge_above_prefix(struct span prefix, char *room);

bool interval_is_point(struct type type, const struct interval *interval);

/* Whether only listed values, and perhaps null or NaN, can match. */
bool predicate_is_list(const struct predicate *predicate);

/* For a nested column, only `value.is_null` counts. */
bool predicate_matches(const struct predicate *predicate, struct value value);

/* False only if no value in `range` matches, null and NaN aside. */
bool predicate_may_match_within(const struct predicate *predicate,
				struct interval range);

/* False only if no row that `bounds` describes can match. */
bool predicate_may_match(const struct predicate *predicate,
			 const struct bounds *bounds);

/*
 * Gives 1 if the expression holds when each predicate is as `test` says: 1 or
 * 0. As there is no NOT, a test of what may match gives whether a row may, and
 * a test of what must match gives whether every row must.
 */
MUST_CHECK int expression_holds(const struct expression *expression,
				int (*test)(void *context,
					    const struct predicate *predicate,
					    struct error *err),
				void *context, struct error *err);

/* Whether it is false whatever the row. */
static inline bool expression_is_false(const struct expression *expression)
{
	return expression->kind == EXPRESSION_OR && !expression->operands;
}
