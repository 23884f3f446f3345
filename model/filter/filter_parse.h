/* From a filter's text to an expression. docs/questions.md has the forms. */
#pragma once

#include "model/filter/column_name.h"
#include "model/filter/expression.h"

struct filter_parser {
	const struct column_scope *scope;
	/* What `_change_type` is taken to be; if NULL, whatever would match. */
	const char *change_type;
	bool has_updates; /* so it may be UPDATE_BEFORE or UPDATE_AFTER */
	struct column_list *columns; /* gains those that predicates test */
	struct arena *arena;	     /* takes the expression */

	bool uses_change_type; /* set by parsing */
};

/* Whether the text compares anything, and so is meant as a filter. */
bool filter_has_operator(struct span text);

/* Joins the filter to `*expression`, which may be NULL, by AND. */
MUST_CHECK int filter_parse(struct filter_parser *parser, struct span text,
			    const struct expression **expression,
			    struct error *err);
