/* What a REST catalog says in its replies. Spans are lent from the body. */
#pragma once

#include "model/base/properties.h"
#include "model/catalog/catalog.h"

struct rest_config {
	struct span defaults; /* JSON objects, or empty */
	struct span overrides;
	bool answers_head; /* it tells whether a table exists */
	bool has_views;
};

/* A view's reply is the same, without keys. */
struct rest_table {
	struct span location; /* a JSON string */
	struct span metadata;
	struct span config; /* these two may be empty */
	struct span credentials;
};

MUST_CHECK int rest_parse_config(struct rest_config *out, struct span body,
				 struct error *err);
MUST_CHECK int rest_parse_table(struct rest_table *out, struct span body,
				struct error *err);

/*
 * Adds to `names` what a page shows directly in `parent`: some servers list
 * every namespace, whatever was asked. Appends the next page's token, if any.
 */
MUST_CHECK int rest_parse_page(struct map *names, struct buffer *token,
			       enum catalog_kind kind, struct identifier parent,
			       struct span body, struct error *err);

/* Lays over `out` the storage credential whose prefix fits `location` best. */
MUST_CHECK int rest_merge_credential(struct properties *out,
				     struct span credentials,
				     const char *location, struct error *err);

/* When the first of a table's keys lapses; 0 if none says. */
int64_t rest_keys_expire_ms(const struct rest_table *table);
