/*
 * A schema with every column that any of a table's has had, for reading what
 * its files hold. A memo.
 *
 * A column has its newest name and type, is optional, and has no default. Where
 * another in its struct has ever had that name, it gains "_" and its id, so
 * that a search of one cannot pass for a search of all.
 */
#pragma once

#include "model/table/table_context.h"

struct union_schema {
	struct memo memo;
	struct schema *schema;
};

/* Holds it, until memo_drop(). */
MUST_CHECK int union_schema_get(const struct table_context *context,
				const struct union_schema **out,
				struct error *err);
