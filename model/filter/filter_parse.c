/*
 * Recursive descent, with each rule told whether it stands under a NOT:
 *
 *   disjunction  conjunction { OR conjunction }
 *   conjunction  term { AND term }
 *   term         NOT term | "(" disjunction ")" | predicate
 *
 * Columns and values can only stand in known places, so no word is reserved.
 */
#include "model/filter/filter_parse.h"

#include "model/filter/predicate_parse.h"
#include "model/filter/tokens.h"

struct parse {
	struct filter_parser *parser;
	struct span text; /* what is left */
	int depth;
	struct error *err;
};

static int parse_disjunction(struct parse *p, bool negated,
			     struct expression **out);

static int new_expression(struct parse *p, enum expression_kind kind,
			  struct expression **out)
{
	*out = arena_array(p->parser->arena, 1, sizeof(**out));
	if (!*out)
		return error_memory(p->err);
	(*out)->kind = kind;
	return 0;
}

static int check_change_type(const struct parse *p, struct span name)
{
	if (span_is(name, "DELETE") || span_is(name, "INSERT"))
		return 0;
	if (!p->parser->has_updates)
		return error_question(
			p->err, "_change_type is DELETE or INSERT, unless "
				"key/COLUMNS/ comes before the filter");
	if (span_is(name, "UPDATE_BEFORE") || span_is(name, "UPDATE_AFTER"))
		return 0;
	return error_question(p->err, "_change_type is DELETE, INSERT, "
				      "UPDATE_BEFORE or UPDATE_AFTER");
}

/* For a whole side of a diff, the change type is a constant. */
static int settle_change_type(struct parse *p,
			      const struct predicate *predicate,
			      struct expression **out)
{
	const char *assumed = p->parser->change_type;

	for (size_t i = 0; i < predicate->interval_count; i++) {
		const struct interval *named = &predicate->intervals[i];

		if (interval_is_point(predicate->field->type, named))
			TRY(check_change_type(p, named->from.value.bytes));
	}
	p->parser->uses_change_type = true;
	return new_expression(
		p,
		!assumed || predicate_matches(
				    predicate,
				    (struct value){
					    .bytes = span_of(assumed) }) ?
			EXPRESSION_AND :
			EXPRESSION_OR,
		out);
}

static int parse_predicate(struct parse *p, bool negated,
			   struct expression **out)
{
	struct parsed_predicate parsed;
	struct predicate *predicate = &parsed.predicate;

	TRY(predicate_parse(p->parser, &p->text, negated, &parsed, p->err));
	if (predicate->field->id == COLUMN_CHANGE_TYPE)
		return settle_change_type(p, predicate, out);
	TRY(column_list_add(p->parser->columns, &parsed.path, p->parser->arena,
			    &predicate->column, p->err));
	TRY(new_expression(p, EXPRESSION_PREDICATE, out));
	(*out)->predicate = *predicate;
	return 0;
}

/* A column may be called "not". */
static bool take_not(struct parse *p)
{
	struct span rest = p->text;

	if (!token_take_keyword(&rest, "not") || starts_with_comparison(rest))
		return false;
	p->text = rest;
	return true;
}

static int parse_term(struct parse *p, bool negated, struct expression **out)
{
	while (take_not(p))
		negated = !negated;
	if (!token_take_symbol(&p->text, "("))
		return parse_predicate(p, negated, out);
	if (++p->depth > LIMIT_FILTER_DEPTH)
		return error_question(
			p->err,
			"the nesting of brackets is past the limit of %d",
			LIMIT_FILTER_DEPTH);
	TRY(parse_disjunction(p, negated, out));
	p->depth--;
	return token_take_symbol(&p->text, ")") ?
		       0 :
		       token_expected(p->text, "AND, OR or )", p->err);
}

/* An AND or OR that is being put together. */
struct junction {
	struct expression *whole;
	const struct expression **end;
	bool is_settled; /* by a constant, which `whole` has become */
};

static int junction_begin(struct parse *p, struct junction *j,
			  enum expression_kind kind)
{
	TRY(new_expression(p, kind, &j->whole));
	j->end = &j->whole->operands;
	j->is_settled = false;
	return 0;
}

/* Takes over the operands of one of its own kind, which keeps trees shallow. */
static void junction_add(struct junction *j, const struct expression *operand)
{
	if (j->is_settled)
		return;
	if (operand->kind == j->whole->kind) {
		*j->end = operand->operands;
	} else if (operand->kind == EXPRESSION_PREDICATE || operand->operands) {
		*j->end = operand;
	} else {
		*j->whole = *operand;
		j->is_settled = true;
		return;
	}
	while (*j->end)
		j->end = &((struct expression *)*j->end)->next;
}

static struct expression *junction_end(const struct junction *j)
{
	const struct expression *first = j->whole->operands;

	return first && !first->next ? (struct expression *)first : j->whole;
}

static int parse_conjunction(struct parse *p, bool negated,
			     struct expression **out)
{
	struct junction j;

	TRY(junction_begin(p, &j, negated ? EXPRESSION_OR : EXPRESSION_AND));
	do {
		TRY(parse_term(p, negated, out));
		junction_add(&j, *out);
	} while (token_take_keyword(&p->text, "and"));
	*out = junction_end(&j);
	return 0;
}

static int parse_disjunction(struct parse *p, bool negated,
			     struct expression **out)
{
	struct junction j;

	TRY(junction_begin(p, &j, negated ? EXPRESSION_AND : EXPRESSION_OR));
	do {
		TRY(parse_conjunction(p, negated, out));
		junction_add(&j, *out);
	} while (token_take_keyword(&p->text, "or"));
	*out = junction_end(&j);
	return 0;
}

bool filter_has_operator(struct span text)
{
	static const char *const words[] = { "in", "between", "is", "like",
					     "ilike" };

	for (; text.len; text = span_after(text, 1)) {
		if (strchr("=<>'", text.data[0]))
			return true;
		for (size_t i = 0; i < COUNT_OF(words); i++) {
			struct span rest = span_after(text, 1);

			if (strchr(" \t\"`", text.data[0]) &&
			    token_take_keyword(&rest, words[i]))
				return true;
		}
	}
	return false;
}

int filter_parse(struct filter_parser *parser, struct span text,
		 const struct expression **expression, struct error *err)
{
	struct parse p = { .parser = parser, .text = text, .err = err };
	struct expression *added;
	struct junction j;

	TRY(parse_disjunction(&p, false, &added));
	if (span_trim(p.text).len)
		return token_expected(p.text,
				      "AND, OR or the end (a value with a "
				      "space needs 'quotes')",
				      err);
	TRY(junction_begin(&p, &j, EXPRESSION_AND));
	if (*expression)
		junction_add(&j, *expression);
	junction_add(&j, added);
	*expression = junction_end(&j);
	return 0;
}
