/* The kinds of catalog, and telling from its settings which one is meant. */
#pragma once

#include "model/catalog/catalog.h"

/* Whether a SOURCE is the uri of a catalog. */
bool drivers_take_uri(const char *source);

/* Appends the schemes of such uris, each after a space. */
void drivers_put_schemes(struct buffer *out);

/* As catalog_connect(), with PyIceberg's or Java's settings for a catalog. */
MUST_CHECK int drivers_connect(struct connection *out, struct environment *env,
			       const struct properties *settings,
			       struct error *err);
