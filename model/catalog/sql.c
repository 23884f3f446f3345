#include "model/catalog/sql.h"

#include <limits.h>
#include <sqlite3.h>
#include <unistd.h>

#include "model/base/cancel.h"
#include "model/catalog/identifier.h"
#include "model/catalog/pointer.h"
#include "model/io/resolve.h"

#define BUSY_STEP_MS 10
#define BUSY_STEPS 1000
#define STEPS_BETWEEN_CHECKS 10000

#define NAMESPACES                                                  \
	"(SELECT catalog_name, table_namespace AS namespace FROM "  \
	"iceberg_tables UNION SELECT catalog_name, namespace FROM " \
	"iceberg_namespace_properties)"

struct sql_catalog {
	struct catalog catalog;
	struct file_io io;
	char *path;
	char *name;   /* NULL if the database was empty, and none was given */
	char *folder; /* where we were started */
};

struct sql_table {
	struct table_source source;
	const struct sql_catalog *catalog;
	struct pointer pointer;
	char *namespace;
	char name[];
};

/*
 * Opened for one operation, so that threads share nothing, nothing crosses a
 * fork, and a database that was replaced is followed.
 */
struct database {
	sqlite3 *handle;
	const char *name; /* of the catalog */
	struct map names; /* of all catalogs there, if they were asked for */
};

static int while_busy(void *context, int steps)
{
	struct error ignored;

	(void)context;
	return steps < BUSY_STEPS && cancel_sleep(BUSY_STEP_MS, &ignored) == 0;
}

static int while_running(void *context)
{
	(void)context;
	return cancel_requested();
}

static int failure(const struct database *db, struct error *err)
{
	TRY(cancel_check(err));
	if (sqlite3_errcode(db->handle) == SQLITE_NOMEM)
		return error_memory(err);
	return error_set(err, -EIO, "cannot read the SQL catalog: %s",
			 sqlite3_errmsg(db->handle));
}

static void statement_release(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

/*
 * Adds the first column of each row to `out`, null as empty. ?1 is the
 * catalog's name, and ?2 and ?3 are `namespace` and `table`.
 */
static int query(const struct database *db, const char *sql,
		 const char *namespace, const char *table, struct map *out,
		 struct error *err)
{
	SCOPED(statement_release) sqlite3_stmt *statement = NULL;
	const char *values[] = { db->name, namespace, table };
	size_t index;
	int rc = sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL);

	for (size_t i = 0; i < COUNT_OF(values); i++)
		if (rc == SQLITE_OK &&
		    (int)i < sqlite3_bind_parameter_count(statement))
			rc = sqlite3_bind_text(statement, (int)i + 1, values[i],
					       -1, SQLITE_STATIC);
	if (rc != SQLITE_OK)
		return failure(db, err);
	while ((rc = sqlite3_step(statement)) == SQLITE_ROW) {
		const char *text =
			(const char *)sqlite3_column_text(statement, 0);

		if (!text && sqlite3_errcode(db->handle) == SQLITE_NOMEM)
			return error_memory(err);
		TRY(map_add(out, span_of(text ? text : ""), &index, err));
	}
	return rc == SQLITE_DONE ? 0 : failure(db, err);
}

/* The tables of a namespace, or just `table`. Views are left out. */
static int query_tables(const struct database *db, const char *column,
			const char *namespace, const char *table,
			struct map *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer sql = { 0 };
	SCOPED(map_release) struct map typed = { 0 };
	const char *text;

	TRY(query(db,
		  "SELECT name FROM pragma_table_info('iceberg_tables') "
		  "WHERE name = 'iceberg_type'",
		  NULL, NULL, &typed, err));
	buffer_printf(&sql,
		      "SELECT %s FROM iceberg_tables WHERE catalog_name = ?1 "
		      "AND table_namespace = ?2",
		      column);
	if (table)
		buffer_puts(&sql, " AND table_name = ?3");
	if (typed.keys.count)
		buffer_puts(&sql, " AND ifnull(iceberg_type, '') != 'VIEW'");
	text = buffer_text(&sql);
	TRY(buffer_check(&sql, err));
	return query(db, text, namespace, table, out, err);
}

/* Those that are `namespace` or lie below it; all if it is empty. */
static int query_namespaces(const struct database *db, const char *namespace,
			    struct map *out, struct error *err)
{
	return query(db,
		     "SELECT namespace FROM " NAMESPACES
		     " WHERE catalog_name = ?1 AND (?2 = '' OR "
		     "instr(namespace || '.', ?2 || '.') = 1)",
		     namespace, NULL, out, err);
}

static int query_catalogs(struct database *db, struct error *err)
{
	return query(db, "SELECT catalog_name FROM " NAMESPACES " ORDER BY 1",
		     NULL, NULL, &db->names, err);
}

static void put_catalogs(struct buffer *out, const struct database *db)
{
	for (size_t i = 0; i < db->names.keys.count; i++)
		buffer_printf(out, "%s%s", i ? ", " : "",
			      db->names.keys.items[i].data);
}

static int take_only_catalog(struct database *db, struct error *err)
{
	SCOPED(buffer_release) struct buffer names = { 0 };

	TRY(query_catalogs(db, err));
	if (db->names.keys.count == 1)
		db->name = db->names.keys.items[0].data;
	if (db->names.keys.count <= 1)
		return 0;
	put_catalogs(&names, db);
	return error_set(err, -EINVAL,
			 "the database holds several catalogs (%s); pick one "
			 "with -o " SQL_CATALOG_NAME "=NAME",
			 buffer_text(&names));
}

static int database_open(struct database *db, const struct sql_catalog *catalog,
			 struct error *err)
{
	struct resolved file;

	*db = (struct database){ .name = catalog->name };
	TRY(resolve_path(catalog->io.env, catalog->path, &file, err));
	if (!S_ISREG(file.status.st_mode))
		return error_set(err, -ENOTSUP, "not a regular file");
	if (sqlite3_open_v2(file.path, &db->handle,
			    SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK)
		return failure(db, err);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_busy_handler(db->handle, while_busy, NULL);
	sqlite3_progress_handler(db->handle, STEPS_BETWEEN_CHECKS,
				 while_running, NULL);
	return db->name ? 0 : take_only_catalog(db, err);
}

static void database_release(struct database *db)
{
	sqlite3_close(db->handle);
	map_release(&db->names);
}

/* Levels are stored joined by dots, so no level can hold one. */
static int spell(struct identifier namespace, char **out, struct error *err)
{
	struct buffer text = { 0 };

	TRY(identifier_check(namespace, ".", err));
	identifier_put(&text, namespace, '.');
	*out = buffer_detach(&text);
	return *out ? 0 : error_memory(err);
}

/* A namespace exists also where only one below it is recorded. */
static int take_children(const struct map *below, const char *parent,
			 struct map *out, struct error *err)
{
	for (size_t i = 0; i < below->keys.count; i++) {
		struct span rest = below->keys.items[i], child;
		size_t index;

		span_skip(&rest, span_of(parent));
		if (*parent)
			span_skip(&rest, SPAN("."));
		child = span_split(&rest, '.');
		if (child.len)
			TRY(map_add(out, child, &index, err));
	}
	return 0;
}

static int list(struct catalog *catalog, struct identifier namespace,
		const struct catalog_visitor *visitor, struct error *err)
{
	SCOPED(database_release) struct database db = { 0 };
	SCOPED(map_release) struct map below = { 0 };
	SCOPED(map_release) struct map names = { 0 };
	SCOPED(string_release) char *parent = NULL;
	size_t tables;

	TRY(spell(namespace, &parent, err));
	TRY(database_open(&db, (struct sql_catalog *)catalog, err));
	TRY(query_namespaces(&db, parent, &below, err));
	if (namespace.count && !below.keys.count)
		return identifier_absent(namespace, err);
	TRY(query_tables(&db, "table_name", parent, NULL, &names, err));
	tables = names.keys.count;
	TRY(take_children(&below, parent, &names, err));
	for (size_t i = 0; i < names.keys.count; i++)
		if (names.keys.items[i].len)
			TRY(visitor->visit(
				visitor->context, names.keys.items[i],
				i < tables ? CATALOG_TABLE : CATALOG_NAMESPACE,
				err));
	return 0;
}

static int find(struct catalog *catalog, struct identifier name,
		enum catalog_kind *out, struct error *err)
{
	SCOPED(database_release) struct database db = { 0 };
	SCOPED(map_release) struct map found = { 0 };
	SCOPED(string_release) char *parent = NULL;
	SCOPED(string_release) char *whole = NULL;

	*out = CATALOG_NAMESPACE;
	if (!name.count)
		return 0;
	TRY(spell(identifier_parent(name), &parent, err));
	TRY(database_open(&db, (struct sql_catalog *)catalog, err));
	TRY(query_tables(&db, "table_name", parent, identifier_last(name),
			 &found, err));
	if (found.keys.count) {
		*out = CATALOG_TABLE;
		return 0;
	}
	TRY(spell(name, &whole, err));
	TRY(query_namespaces(&db, whole, &found, err));
	return found.keys.count ? 0 : identifier_absent(name, err);
}

static int query_location(const struct sql_table *table, struct map *out,
			  struct error *err)
{
	SCOPED(database_release) struct database db = { 0 };

	TRY(database_open(&db, table->catalog, err));
	return query_tables(&db, "metadata_location", table->namespace,
			    table->name, out, err);
}

static int load_table(struct table_source *source, const struct metadata *known,
		      struct metadata **out, struct error *err)
{
	struct sql_table *table = (struct sql_table *)source;
	SCOPED(map_release) struct map found = { 0 };
	int rc = query_location(table, &found, err);

	TRY(error_wrap(err, rc, "%s", table->catalog->path));
	if (!found.keys.count)
		return error_set(err, -ENOENT, "there is no table '%s.%s'",
				 table->namespace, table->name);
	return pointer_follow(&table->pointer, found.keys.items[0],
			      (struct span){ 0 }, known, out, err);
}

static void destroy_table(struct table_source *source)
{
	free(((struct sql_table *)source)->namespace);
	free(source);
}

static int open_table(struct catalog *catalog, struct identifier name,
		      struct table_source **out, struct error *err)
{
	static const struct table_source_ops ops = { load_table,
						     destroy_table };
	const struct sql_catalog *sql = (struct sql_catalog *)catalog;
	size_t name_bytes = strlen(identifier_last(name)) + 1;
	struct sql_table *table;
	char *namespace;

	TRY(spell(identifier_parent(name), &namespace, err));
	table = malloc(sizeof(*table) + name_bytes);
	if (!table) {
		free(namespace);
		return error_memory(err);
	}
	*table = (struct sql_table){
		{ &ops },
		sql,
		{ sql->io, "the SQL catalog points at it", sql->folder },
		namespace,
	};
	memcpy(table->name, identifier_last(name), name_bytes);
	*out = &table->source;
	return 0;
}

static void destroy(struct catalog *catalog)
{
	struct sql_catalog *sql = (struct sql_catalog *)catalog;

	storage_unref(sql->io.remote);
	free(sql->path);
	free(sql->name);
	free(sql->folder);
	free(sql);
}

/* Settles on a name, and checks that the database is a catalog at all. */
static int start(struct sql_catalog *sql, struct error *err)
{
	SCOPED(database_release) struct database db = { 0 };
	SCOPED(buffer_release) struct buffer names = { 0 };

	TRY(database_open(&db, sql, err));
	if (!sql->name) {
		sql->name = db.name ? strdup(db.name) : NULL;
		return db.name && !sql->name ? error_memory(err) : 0;
	}
	TRY(query_catalogs(&db, err));
	if (!db.names.keys.count ||
	    map_find(&db.names, span_of(sql->name)) != MAP_ABSENT)
		return 0;
	put_catalogs(&names, &db);
	return error_set(err, -EINVAL,
			 "the database holds no catalog '%s', but %s; pick one "
			 "with -o " SQL_CATALOG_NAME "=NAME",
			 sql->name, buffer_text(&names));
}

int sql_catalog_new(struct catalog **out, const struct file_io *io,
		    const char *path, const char *name, struct error *err)
{
	static const struct catalog_ops ops = { list, find, open_table,
						destroy };
	struct sql_catalog *sql = malloc(sizeof(*sql));
	int rc;

	if (!sql)
		return error_memory(err);
	*sql = (struct sql_catalog){ { &ops },
				     { io->env, storage_ref(io->remote) },
				     strdup(path),
				     name ? strdup(name) : NULL,
				     getcwd(NULL, 0) };
	rc = !sql->path || (name && !sql->name) ? error_memory(err) :
						  start(sql, err);
	if (rc < 0)
		destroy(&sql->catalog);
	else
		*out = &sql->catalog;
	return rc;
}

int sql_put_path(struct buffer *out, const char *uri, struct error *err)
{
	SCOPED(string_release) char *path = NULL;
	const char *colon = strchr(strstr(uri, "sqlite"), ':');
	struct span rest = span_of(colon ? colon + 1 : "");
	/*
	 * SQLAlchemy's third slash is no part of the path; people's often is.
	 */
	bool slashed = span_skip(&rest, SPAN("//")) && rest.data[0] == '/';
	char real[PATH_MAX];

	path = strndup(rest.data, strcspn(rest.data, "?"));
	if (!path)
		return error_memory(err);
	if (!realpath(path + slashed, real) && !realpath(path, real))
		return resolve_errno(err);
	buffer_puts(out, real);
	return buffer_check(out, err);
}
