/* One test of one column, as a filter spells it. */
#pragma once

#include "model/filter/filter_parse.h"

struct parsed_predicate {
	struct predicate predicate; /* whose `column` is still to be set */
	struct column_path path;
};

/* Takes it off the front of `text`. It is `negated` if it is under a NOT. */
MUST_CHECK int predicate_parse(const struct filter_parser *parser,
			       struct span *text, bool negated,
			       struct parsed_predicate *out, struct error *err);

/* Whether the text starts with a symbol such as = or <. */
bool starts_with_comparison(struct span text);
