/* A catalog in a SQL database, as PyIceberg and the JDBC catalog lay it out. */
#pragma once

#include "model/catalog/metastore.h"

/* Picks one of the catalogs that share a database. Not needed for just one. */
#define SQL_CATALOG_SETTING "sql.catalog-name"

extern const struct metastore_ops mysql_metastore, postgres_metastore,
	sqlite_metastore;
