/* What Azure's Blob service says in its replies: listings and errors. */
#pragma once

#include "model/io/remote/store.h"

MUST_CHECK int azure_parse_page(struct store_page *out, struct span body,
				struct error *err);

/* See `struct store_kind`. */
MUST_CHECK int azure_parse_problem(const struct http_reply *reply,
				   struct store_problem *out,
				   struct error *err);
