/* What Glue says in its replies. */
#pragma once

#include "model/catalog/metastore.h"

/* Each takes a whole body. */
MUST_CHECK int glue_parse_databases(struct catalog_names *out,
				    struct buffer *token, struct span body,
				    struct error *err);
MUST_CHECK int glue_parse_tables(struct catalog_names *out,
				 struct buffer *token, struct span body,
				 struct error *err);

/* These two give 1 if the reply is about `name`, in the same case; else 0. */
MUST_CHECK int glue_parse_database(const char *name, struct span body,
				   struct error *err);
MUST_CHECK int glue_parse_table(struct metastore_entry *out, const char *name,
				struct span body, struct error *err);

/* Appends "EXCEPTION: MESSAGE", or as much of it as there is. */
void glue_put_problem(struct buffer *out, struct span type_header,
		      struct span body);
