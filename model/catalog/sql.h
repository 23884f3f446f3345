/* A catalog in SQLite, as PyIceberg and the JDBC catalog lay it out. */
#pragma once

#include "model/catalog/catalog.h"

/* The property that picks one of the catalogs that share a database. */
#define SQL_CATALOG_NAME "sql.catalog-name"

/* Appends the absolute path, links resolved, that a sqlite: URI stands for. */
MUST_CHECK int sql_put_path(struct buffer *out, const char *uri,
			    struct error *err);

/*
 * `name` may be NULL while the database holds no more than one catalog. Keeps
 * its own reference to `io->remote`.
 */
MUST_CHECK int sql_catalog_new(struct catalog **out, const struct file_io *io,
			       const char *path, const char *name,
			       struct error *err);
