/* What lies in one namespace, as a catalog gathers it. Starts zeroed. */
#pragma once

#include "model/base/map.h"
#include "model/catalog/catalog.h"

struct catalog_names {
	struct map of[CATALOG_KINDS];
};

/* An empty name is passed over. */
MUST_CHECK int catalog_names_add(struct catalog_names *names,
				 enum catalog_kind kind, struct span name,
				 struct error *err);

bool catalog_names_is_empty(const struct catalog_names *names);

/* Visits each name once, as the kind that wins. */
MUST_CHECK int catalog_names_visit(const struct catalog_names *names,
				   const struct catalog_visitor *visitor,
				   struct error *err);

void catalog_names_release(struct catalog_names *names);
