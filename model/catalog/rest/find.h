/*
 * What a name in a REST catalog is. Catalogs differ in which questions they
 * answer, and for whom, so one that is refused is put another way.
 */
#pragma once

#include "model/catalog/rest/session.h"

/* As `find` in `struct catalog_ops`. */
MUST_CHECK int rest_find(struct rest_session *session, struct identifier name,
			 enum catalog_kind *out, struct error *err);
