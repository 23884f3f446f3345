/* The databases that a SQL catalog can be in, behind one way to ask. */
#pragma once

#include "model/catalog/pool.h"
#include "model/io/environment.h"
#include "model/io/http/setting.h"

#define SQL_VALUES_MAX 3

/* The columns that we read. A database may lack the last. */
enum sql_column {
	SQL_CATALOG_NAME,
	SQL_NAMESPACE,
	SQL_TABLE_NAME,
	SQL_METADATA_LOCATION,
	SQL_ICEBERG_TYPE,
	SQL_COLUMNS
};

/* What is null, or was not selected, is empty. */
struct sql_row {
	struct span cells[SQL_COLUMNS];
};

/* Set the first two members, and zero the rest. */
struct sql_query {
	const char *text; /* with a '?' for each value, and no other */
	const char *values[SQL_VALUES_MAX];

	VECTOR(struct sql_row) rows;
	struct arena arena;
};

/* Starts zeroed, and is not to be moved once it is set up. */
struct database {
	const struct database_ops *ops;
	const struct environment *env;
	/* A server's, as sql_address_parse() gives it; or else a "path". */
	struct properties address;
	struct timeouts timeouts;
	struct pool pool;
};

struct database_ops {
	/* Fills in `address`, and loads the client library. Sends nothing. */
	int (*prepare)(struct database *database,
		       const struct properties *settings, struct error *err);
	struct pool_ops pool; /* whose server is the `struct database` */
	/* Adds the rows. See pool_run() for the codes. */
	int (*query)(void *connection, struct sql_query *query,
		     struct error *err);
	/* Around a column's name: has it compared byte for byte. */
	const char *exact_before, *exact_after;
};

extern const struct database_ops mysql_database, postgres_database,
	sqlite_database;

/* Release the database also on failure. */
MUST_CHECK int database_init(struct database *database,
			     const struct database_ops *ops,
			     const struct environment *env,
			     const struct properties *settings,
			     struct error *err);
void database_release(struct database *database);

/* Safe from several threads. */
MUST_CHECK int database_query(struct database *database,
			      struct sql_query *query, struct error *err);
void sql_query_release(struct sql_query *query);

/* For drivers: a server's address, from the uri and from Java's jdbc.* names.
 */
MUST_CHECK int database_take_address(struct database *database,
				     const struct properties *settings,
				     struct error *err);

/* For drivers: makes a path in the address absolute, if it is there. */
MUST_CHECK int database_fix_path(struct database *database, const char *name,
				 struct error *err);

/* For drivers: a row, and then its cells by the names of their columns. */
MUST_CHECK int sql_add_row(struct sql_query *query, struct error *err);
MUST_CHECK int sql_set_cell(struct sql_query *query, const char *column,
			    struct span value, struct error *err);

static inline size_t sql_value_count(const struct sql_query *query)
{
	size_t count = 0;

	while (count < SQL_VALUES_MAX && query->values[count])
		count++;
	return count;
}

/* What a server's refusal means for the user, to follow the server's words. */
#define SQL_ADVICE_LOGIN "check the user and the password in the uri"
#define SQL_ADVICE_GRANT \
	"ask for SELECT on iceberg_tables and iceberg_namespace_properties"
#define SQL_ADVICE_REACH "check the uri, and that the server is running"
#define SQL_ADVICE_EMPTY \
	"this database holds no Iceberg catalog; check its name"
