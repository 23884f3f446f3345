/* Names and values, quoted so that each stays what it is in a query. */
#pragma once

#include "model/catalog/table.h"
#include "model/types/value.h"

enum dialect {
	DIALECT_OURS,
	DIALECT_TRINO,
	DIALECT_SPARK,
	DIALECT_DUCKDB
};

/*
 * No control character is ever written, so that the text can stand in a comment
 * and be shown on a terminal.
 */
struct query_writer {
	struct buffer *out;
	enum dialect dialect;
	/*
	 * Set to what the dialect has no way to say; the text is then useless.
	 */
	const char *obstacle;
};

void literal_put_name(struct query_writer *w, struct span name);
void literal_put_table(struct query_writer *w, struct identifier table);
void literal_put_string(struct query_writer *w, struct span text);
MUST_CHECK int literal_put_value(struct query_writer *w, struct type type,
				 struct value value, struct error *err);
