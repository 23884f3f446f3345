/* Asking a REST catalog for the names of one kind in one namespace. */
#pragma once

#include "model/catalog/rest/session.h"

/* Set the first four members. */
struct rest_listing {
	struct rest_session *session;
	struct identifier parent;
	enum catalog_kind kind;
	struct map *names; /* is added to */

	/* It failed since we may not ask this, or the catalog never answers it.
	 */
	bool refused;
	int status; /* of the reply to the first page */
};

/* Gives 1, or 0 if the catalog knows no such parent. */
MUST_CHECK int rest_list(struct rest_listing *listing, struct error *err);
