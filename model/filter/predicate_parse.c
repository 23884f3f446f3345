#include "model/filter/predicate_parse.h"

#include "model/filter/literal.h"
#include "model/filter/tokens.h"

enum comparison {
	EQUAL,
	UNEQUAL,
	LESS,
	AT_MOST,
	AT_LEAST,
	GREATER
};

struct parse {
	const struct filter_parser *parser;
	struct span text; /* what is left */
	struct value_token token;
	struct error *err;

	struct predicate predicate;
	VECTOR(struct interval) intervals;
	/* Whether it is true or false of null, as opposed to unknown. */
	bool decides_null;
};

static const struct edge lowest = { BELOW_ALL }, highest = { ABOVE_ALL };

static void parse_release(struct parse *p)
{
	value_token_release(&p->token);
	vector_release(&p->intervals);
}

static int expect(struct parse *p, bool found, const char *wanted)
{
	return found ? 0 : token_expected(p->text, wanted, p->err);
}

static bool take_comparison(struct span *text, enum comparison *out)
{
	static const struct {
		const char *symbol;
		enum comparison comparison;
	} symbols[] = {
		{ "==", EQUAL },   { "=", EQUAL },    { "!=", UNEQUAL },
		{ "<>", UNEQUAL }, { "<=", AT_MOST }, { ">=", AT_LEAST },
		{ "<", LESS },	   { ">", GREATER },
	};

	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		*out = symbols[i].comparison;
		if (token_take_symbol(text, symbols[i].symbol))
			return true;
	}
	return false;
}

/* SQL's DATE '2026-12-22' says no more than the column's type does. */
static void skip_type_word(struct parse *p)
{
	static const char *const words[] = { "date",	  "time",
					     "timestamp", "timestamptz",
					     "decimal",	  "uuid" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		struct span rest = p->text;

		if (token_take_keyword(&rest, words[i]) &&
		    span_starts(rest, SPAN(" ")) &&
		    span_starts(span_trim(rest), SPAN("'")))
			p->text = span_trim(rest);
	}
}

/* Gives 1 with a value in `p->token`, or 0. */
static int take_value(struct parse *p)
{
	p->text = span_trim(p->text);
	skip_type_word(p);
	return token_take_value(&p->text, &p->token, p->err);
}

static int need_value(struct parse *p)
{
	int found = take_value(p);

	TRY(found);
	return expect(p, found, "a value (the empty text is '')");
}

static bool is_null_word(const struct value_token *token)
{
	struct span text = buffer_span(&token->text);

	return !token->is_quoted && !token->has_escape &&
	       token_take_keyword(&text, "null") && !text.len;
}

static int read_literal(struct parse *p, struct literal *out)
{
	struct type type = p->predicate.field->type;

	if (type_held_as(type) == HELD_NOTHING || type.kind == TYPE_GEOMETRY)
		return error_question(
			p->err, "a %s allows only IS NULL and IS NOT NULL",
			field_type_name(p->predicate.field));
	if (is_null_word(&p->token))
		return error_question(p->err,
				      "nothing compares with null; write IS "
				      "NULL, or 'null' for the text");
	return literal_parse(out, type, buffer_span(&p->token.text),
			     p->token.is_quoted, p->parser->arena, p->err);
}

/* The token in hand, as something that values are less or greater than. */
static int read_ordered(struct parse *p, struct interval *out)
{
	struct literal literal;

	TRY(read_literal(p, &literal));
	*out = literal.equals;
	return literal.is_nan ?
		       error_question(p->err,
				      "NaN has no order; write IS NAN") :
		       0;
}

static int add_interval(struct parse *p, struct edge from, struct edge to)
{
	if (edge_compare(p->predicate.field->type, from, to) >= 0)
		return 0;
	return vector_add(&p->intervals, p->err, (struct interval){ from, to });
}

static int add_member(struct parse *p)
{
	struct literal literal;

	TRY(read_literal(p, &literal));
	p->predicate.matches_nan |= literal.is_nan;
	return literal.is_nan ?
		       0 :
		       add_interval(p, literal.equals.from, literal.equals.to);
}

static int add_null(struct parse *p)
{
	p->decides_null = p->predicate.matches_null = true;
	return 0;
}

/* Follows "..". The token in hand is the start, if there is one. */
static int parse_range(struct parse *p, bool has_start)
{
	struct interval start = { lowest }, end = { .to = highest };
	int has_end;

	if (span_starts(p->text, SPAN(".")))
		return error_question(p->err,
				      "a range has two dots, not three");
	if (has_start)
		TRY(read_ordered(p, &start));
	has_end = token_take_value(&p->text, &p->token, p->err);
	TRY(has_end);
	if (has_end)
		TRY(read_ordered(p, &end));
	else if (!has_start)
		return error_question(p->err,
				      "a range needs a start or an end");
	return add_interval(p, start.from, end.to);
}

/* Nobody who means the list of 1 and 0 writes 1,000. */
static int refuse_thousands(const struct parse *p)
{
	struct span rest = p->text;
	size_t digits = 0;

	if (type_held_as(p->predicate.field->type) == HELD_BYTES ||
	    !span_skip(&rest, SPAN(",0")))
		return 0;
	while (digits < rest.len && rest.data[digits] >= '0' &&
	       rest.data[digits] <= '9')
		digits++;
	return digits == 2 ?
		       error_question(p->err, "a comma makes a list, so write "
					      "a number without one") :
		       0;
}

/* What follows = or !=: values, ranges and null, with commas between. */
static int parse_short_list(struct parse *p)
{
	do {
		int found = take_value(p);

		TRY(found);
		if (span_skip(&p->text, SPAN("..")))
			TRY(parse_range(p, found));
		else if (!found)
			return need_value(p);
		else
			TRY(is_null_word(&p->token) ? add_null(p) :
						      add_member(p));
		TRY(refuse_thousands(p));
	} while (token_take_symbol(&p->text, ","));
	return 0;
}

static int parse_comparison(struct parse *p, enum comparison comparison)
{
	struct interval value;

	if (comparison == EQUAL || comparison == UNEQUAL)
		return parse_short_list(p);
	TRY(need_value(p));
	TRY(read_ordered(p, &value));
	if (comparison == LESS || comparison == AT_MOST)
		return add_interval(p, lowest,
				    comparison == LESS ? value.from : value.to);
	return add_interval(p, comparison == GREATER ? value.to : value.from,
			    highest);
}

static int parse_in(struct parse *p)
{
	TRY(expect(p, token_take_symbol(&p->text, "("), "("));
	do {
		TRY(need_value(p));
		TRY(add_member(p));
	} while (token_take_symbol(&p->text, ","));
	return expect(p, token_take_symbol(&p->text, ")"), "a comma or )");
}

static int parse_between(struct parse *p)
{
	struct interval start, end;

	TRY(need_value(p));
	TRY(read_ordered(p, &start));
	TRY(expect(p, token_take_keyword(&p->text, "and"), "AND"));
	TRY(need_value(p));
	TRY(read_ordered(p, &end));
	return add_interval(p, start.from, end.to);
}

static int parse_is(struct parse *p)
{
	if (token_take_keyword(&p->text, "null"))
		return add_null(p);
	if (p->predicate.field->type.kind == TYPE_BOOLEAN) {
		p->decides_null = true; /* so IS NOT TRUE finds nulls too */
		TRY(need_value(p));
		return add_member(p);
	}
	TRY(expect(p, token_take_keyword(&p->text, "nan"), "NULL or NAN"));
	p->predicate.matches_nan = true;
	return type_held_as(p->predicate.field->type) == HELD_REAL ?
		       0 :
		       error_question(p->err, "a %s cannot be NaN",
				      field_type_name(p->predicate.field));
}

/* In a bare %41 or %bad%, an escape may have been meant as a wildcard. */
static bool is_unclear_pattern(const struct value_token *token)
{
	struct span text = buffer_span(&token->text);

	return token->has_escape &&
	       (token->has_stray_percent ||
		(!token->is_quoted && !memchr(text.data, '%', text.len)));
}

/* The pattern's fixed start gives an interval, by which bounds can prune. */
static int parse_like(struct parse *p)
{
	struct span pattern, prefix;
	char *room;

	if (p->predicate.field->type.kind != TYPE_STRING)
		return error_question(p->err, "LIKE needs a string, not a %s",
				      field_type_name(p->predicate.field));
	TRY(need_value(p));
	if (is_unclear_pattern(&p->token))
		return error_question(p->err,
				      "without quotes %%XX is a byte, so put "
				      "the pattern in 'quotes'");
	pattern = buffer_span(&p->token.text);
	pattern.data = arena_copy(p->parser->arena, pattern);
	room = arena_copy(p->parser->arena, buffer_span(&p->token.text));
	if (!pattern.data || !room)
		return error_memory(p->err);
	prefix = (struct span){ pattern.data, 0 };
	while (prefix.len < pattern.len && pattern.data[prefix.len] != '%' &&
	       pattern.data[prefix.len] != '_')
		prefix.len++;
	if (prefix.len == pattern.len)
		return add_interval(
			p, (struct edge){ JUST_BELOW, { .bytes = pattern } },
			(struct edge){ JUST_ABOVE, { .bytes = pattern } });
	p->predicate.pattern = pattern;
	p->predicate.pattern_is_prefix =
		span_is(span_after(pattern, prefix.len), "%");
	return add_interval(p, (struct edge){ JUST_BELOW, { .bytes = prefix } },
			    edge_above_prefix(prefix, room));
}

/* All that follows the column. Flips `negated` for each NOT in it. */
static int parse_test(struct parse *p, bool *negated)
{
	bool is = token_take_keyword(&p->text, "is");
	enum comparison comparison;

	if (!is && take_comparison(&p->text, &comparison)) {
		*negated ^= comparison == UNEQUAL;
		return parse_comparison(p, comparison);
	}
	*negated ^= token_take_keyword(&p->text, "not");
	if (is)
		return parse_is(p);
	if (token_take_keyword(&p->text, "in"))
		return parse_in(p);
	if (token_take_keyword(&p->text, "between"))
		return parse_between(p);
	TRY(expect(p, token_take_keyword(&p->text, "like"),
		   "=, !=, <, <=, >, >=, IN, BETWEEN, IS or LIKE"));
	return parse_like(p);
}

static int take_column(struct parse *p, struct column_path *path)
{
	TRY(column_take(p->parser->scope, &p->text, path, p->err));
	p->predicate.field = column_path_end(path);
	return 0;
}

/* Reads "5 < id", given as `text`. Gives 0 if it is not of that form. */
static int parse_mirrored(struct parse *p, struct span text,
			  struct column_path *path, bool *negated)
{
	static const enum comparison mirrored[] = {
		[EQUAL] = EQUAL,      [UNEQUAL] = UNEQUAL,  [LESS] = GREATER,
		[AT_MOST] = AT_LEAST, [AT_LEAST] = AT_MOST, [GREATER] = LESS,
	};
	const struct error first_problem = *p->err;
	enum comparison comparison;
	struct span value = span_trim(text), rest;
	int rc;

	p->text = value;
	rc = value.len && strchr("'+-0123456789", value.data[0]) ?
		     take_value(p) :
		     0;
	value = span_between(value.data, p->text.data);
	if (rc > 0 && take_comparison(&p->text, &comparison))
		rc = take_column(p, path);
	else if (rc >= 0)
		rc = -EINVAL;
	if (rc == -EINVAL) {
		*p->err = first_problem;
		return 0;
	}
	TRY(rc);
	rest = p->text;
	p->text = value;
	*negated ^= comparison == UNEQUAL;
	TRY(parse_comparison(p, mirrored[comparison]));
	p->text = rest;
	return 1;
}

static int compare_starts(const void *a, const void *b, void *type)
{
	return edge_compare(*(const struct type *)type,
			    ((const struct interval *)a)->from,
			    ((const struct interval *)b)->from);
}

/* Sorts the intervals, and joins those that touch. */
static int keep_intervals(struct parse *p)
{
	struct type type = p->predicate.field->type;
	struct interval *kept = arena_array(p->parser->arena,
					    p->intervals.count, sizeof(*kept));
	size_t count = 0;

	if (!kept)
		return error_memory(p->err);
	if (p->intervals.count)
		qsort_r(p->intervals.items, p->intervals.count, sizeof(*kept),
			compare_starts, &type);
	for (size_t i = 0; i < p->intervals.count; i++) {
		struct interval next = p->intervals.items[i];

		if (!count ||
		    edge_compare(type, kept[count - 1].to, next.from) < 0)
			kept[count++] = next;
		else if (edge_compare(type, kept[count - 1].to, next.to) < 0)
			kept[count - 1].to = next.to;
	}
	p->predicate.intervals = kept;
	p->predicate.interval_count = count;
	return 0;
}

static int parse_whole(struct parse *p, struct column_path *path, bool negated)
{
	const struct span start = p->text;
	struct predicate *predicate = &p->predicate;
	int rc = take_column(p, path);

	if (rc == -EINVAL) {
		rc = parse_mirrored(p, start, path, &negated);
		TRY(rc ? rc : -EINVAL);
	} else {
		TRY(rc);
		rc = parse_test(p, &negated);
		TRY(error_wrap(p->err, rc, "column '%s'",
			       predicate->field->name));
	}
	TRY(keep_intervals(p));
	predicate->negated = negated;
	predicate->matches_nan ^= negated;
	predicate->matches_null ^= negated && p->decides_null;
	return 0;
}

int predicate_parse(const struct filter_parser *parser, struct span *text,
		    bool negated, struct parsed_predicate *out,
		    struct error *err)
{
	SCOPED(parse_release)
	struct parse p = { .parser = parser, .text = *text, .err = err };

	TRY(parse_whole(&p, &out->path, negated));
	out->predicate = p.predicate;
	*text = p.text;
	return 0;
}

bool starts_with_comparison(struct span text)
{
	enum comparison comparison;

	return take_comparison(&text, &comparison);
}
