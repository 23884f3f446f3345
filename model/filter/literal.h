/* Reading a value in a filter as its column's type. */
#pragma once

#include "model/filter/expression.h"

struct literal {
	/*
	 * The column's values that equal it. There are many for a bare date,
	 * and none for 1.5 among integers, but the edges still say which values
	 * are less and which are greater.
	 */
	struct interval equals;
	bool is_nan;
};

/* A time that is not quoted stands for its whole span. Bytes go in `arena`. */
MUST_CHECK int literal_parse(struct literal *out, struct type type,
			     struct span text, bool is_quoted,
			     struct arena *arena, struct error *err);
