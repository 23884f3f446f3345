/* A database server's URI, as SQLAlchemy, JDBC or libpq would have it. */
#pragma once

#include "model/base/properties.h"

/*
 * Takes SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,...]/DATABASE[?NAME=VALUE&...]
 * apart, under libpq's names: user, password, host, port and dbname. Several
 * hosts, and their ports, are joined by commas. The query keeps its own names,
 * and wins. Errors quote nothing.
 */
MUST_CHECK int sql_address_parse(struct properties *out, const char *uri,
				 struct error *err);
