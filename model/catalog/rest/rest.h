/* A catalog that speaks Iceberg's REST protocol. */
#pragma once

#include "model/catalog/catalog.h"

/*
 * Fetches the configuration from the "uri" of `settings`, and checks that the
 * catalog answers. A remote warehouse that it names joins what `env` allows.
 */
MUST_CHECK int rest_catalog_new(struct catalog **out, struct environment *env,
				const struct properties *settings,
				struct error *err);
