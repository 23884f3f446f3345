/*
 * The queries are plain enough for every database. They select all columns, as
 * only Java's newer layout has iceberg_type, and each row is checked again
 * here, as MySQL's comparisons ignore case, accents and trailing spaces.
 */
#include "model/catalog/sql/sql.h"

#include "model/catalog/identifier.h"
#include "model/catalog/sql/database.h"

#define SELECT_TABLES                                              \
	"SELECT * FROM iceberg_tables WHERE catalog_name = ? AND " \
	"table_namespace = ?"

struct sql {
	struct metastore metastore;
	struct database database;
	char *name; /* NULL if the database was empty, and none was given */
	char *select_namespaces; /* of all its catalogs, and in their order */
};

/* One question to the database, about one namespace. Starts zeroed. */
struct inquiry {
	struct buffer catalog, namespace;
	struct sql_query namespaces, tables;
};

static void inquiry_release(struct inquiry *inquiry)
{
	buffer_release(&inquiry->catalog);
	buffer_release(&inquiry->namespace);
	sql_query_release(&inquiry->namespaces);
	sql_query_release(&inquiry->tables);
}

static int query_namespaces(struct sql *sql, struct sql_query *query,
			    struct error *err)
{
	if (query->text)
		return 0;
	query->text = sql->select_namespaces;
	return database_query(&sql->database, query, err);
}

/* Refuses to guess: names the catalogs that there are, after `problem`. */
static int offer_catalogs(const struct sql_query *namespaces,
			  const char *problem, struct error *err)
{
	SCOPED(buffer_release) struct buffer names = { 0 };
	struct span last = { 0 };

	for (size_t i = 0; i < namespaces->rows.count; i++) {
		struct span name =
			namespaces->rows.items[i].cells[SQL_CATALOG_NAME];

		if (!span_equal(name, last))
			buffer_printf(&names, "%s%.*s", i ? ", " : "",
				      SPAN_ARG(name));
		last = name;
	}
	return error_set(err, -EINVAL,
			 "%s; the database holds %s, so pick one with "
			 "-o " SQL_CATALOG_SETTING "=NAME",
			 problem, buffer_text(&names));
}

/* Leaves the name empty if the database is. */
static int take_only_catalog(struct sql *sql, struct inquiry *inquiry,
			     struct error *err)
{
	const struct sql_query *all = &inquiry->namespaces;
	struct span first;

	TRY(query_namespaces(sql, &inquiry->namespaces, err));
	if (!all->rows.count)
		return 0;
	first = all->rows.items[0].cells[SQL_CATALOG_NAME];
	if (!span_equal(first, all->rows.items[all->rows.count - 1]
				       .cells[SQL_CATALOG_NAME]))
		return offer_catalogs(all, "there are several catalogs", err);
	buffer_put(&inquiry->catalog, first);
	return buffer_check(&inquiry->catalog, err);
}

/* Gives 0 for a level with a dot: levels are stored joined by dots. */
static int begin(struct sql *sql, struct inquiry *inquiry,
		 struct identifier namespace, struct error *err)
{
	if (identifier_check(namespace, ".", err) < 0)
		return 0;
	identifier_put(&inquiry->namespace, namespace, '.');
	buffer_puts(&inquiry->catalog, sql->name);
	if (!sql->name)
		TRY(take_only_catalog(sql, inquiry, err));
	TRY(buffer_check(&inquiry->catalog, err));
	TRY(buffer_check(&inquiry->namespace, err));
	return 1;
}

static bool is_in_catalog(const struct sql_row *row,
			  const struct inquiry *inquiry)
{
	return span_equal(row->cells[SQL_CATALOG_NAME],
			  buffer_span(&inquiry->catalog));
}

static bool is_in_namespace(const struct sql_row *row,
			    const struct inquiry *inquiry)
{
	return is_in_catalog(row, inquiry) &&
	       span_equal(row->cells[SQL_NAMESPACE],
			  buffer_span(&inquiry->namespace));
}

/* All the tables and views of the namespace, or just `name`. */
static int query_tables(struct sql *sql, struct inquiry *inquiry,
			const char *name, struct error *err)
{
	inquiry->tables = (struct sql_query){
		.text = name ? SELECT_TABLES " AND table_name = ?" :
			       SELECT_TABLES,
		.values = { buffer_text(&inquiry->catalog),
			    buffer_text(&inquiry->namespace), name },
	};
	return database_query(&sql->database, &inquiry->tables, err);
}

static struct span type_of(const struct sql_row *row)
{
	return span_is(row->cells[SQL_ICEBERG_TYPE], "VIEW") ?
		       SPAN(METASTORE_VIEW) :
		       SPAN(METASTORE_TABLE);
}

/*
 * Adds the namespaces in the question's, and gives 1 if that exists. It does
 * also where only one below it is recorded.
 */
static int add_namespaces(struct sql *sql, struct inquiry *inquiry,
			  struct catalog_names *out, struct error *err)
{
	struct span parent = buffer_span(&inquiry->namespace);
	bool exists = !parent.len;

	TRY(query_namespaces(sql, &inquiry->namespaces, err));
	for (size_t i = 0; i < inquiry->namespaces.rows.count; i++) {
		const struct sql_row *row = &inquiry->namespaces.rows.items[i];
		struct span rest = row->cells[SQL_NAMESPACE];

		if (!rest.len || !is_in_catalog(row, inquiry) ||
		    !span_skip(&rest, parent) ||
		    (parent.len && rest.len && !span_skip(&rest, SPAN("."))))
			continue;
		exists = true;
		TRY(catalog_names_add(out, CATALOG_NAMESPACE,
				      span_split(&rest, '.'), err));
	}
	return exists;
}

static int list(struct metastore *metastore, struct identifier namespace,
		struct catalog_names *out, struct error *err)
{
	SCOPED(inquiry_release) struct inquiry inquiry = { 0 };
	struct sql *sql = (struct sql *)metastore;
	int rc = begin(sql, &inquiry, namespace, err);

	if (rc > 0)
		rc = add_namespaces(sql, &inquiry, out, err);
	if (rc <= 0)
		return rc;
	TRY(query_tables(sql, &inquiry, NULL, err));
	for (size_t i = 0; i < inquiry.tables.rows.count; i++) {
		const struct sql_row *row = &inquiry.tables.rows.items[i];

		if (is_in_namespace(row, &inquiry))
			TRY(metastore_add_name(out, row->cells[SQL_TABLE_NAME],
					       type_of(row), err));
	}
	return 1;
}

static int has_namespace(struct metastore *metastore,
			 struct identifier namespace, struct error *err)
{
	SCOPED(catalog_names_release) struct catalog_names below = { 0 };
	SCOPED(inquiry_release) struct inquiry inquiry = { 0 };
	struct sql *sql = (struct sql *)metastore;
	int rc = begin(sql, &inquiry, namespace, err);

	return rc <= 0 ? rc : add_namespaces(sql, &inquiry, &below, err);
}

static int get(struct metastore *metastore, struct identifier name,
	       struct metastore_entry *out, struct error *err)
{
	SCOPED(inquiry_release) struct inquiry inquiry = { 0 };
	struct sql *sql = (struct sql *)metastore;
	int rc = begin(sql, &inquiry, identifier_parent(name), err);

	if (rc <= 0)
		return rc;
	TRY(query_tables(sql, &inquiry, identifier_last(name), err));
	for (size_t i = 0; i < inquiry.tables.rows.count; i++) {
		const struct sql_row *row = &inquiry.tables.rows.items[i];

		if (!is_in_namespace(row, &inquiry) ||
		    !span_is(row->cells[SQL_TABLE_NAME], identifier_last(name)))
			continue;
		buffer_put(&out->type, type_of(row));
		buffer_put(&out->location, row->cells[SQL_METADATA_LOCATION]);
		return 1;
	}
	return 0;
}

static char *spell_select_namespaces(const struct database_ops *ops)
{
	static const char *const tables[][2] = {
		{ "iceberg_tables", "table_namespace" },
		{ "iceberg_namespace_properties", "namespace" },
	};
	struct buffer text = { 0 };

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		buffer_printf(&text,
			      "%sSELECT %scatalog_name%s AS catalog_name, "
			      "%s%s%s AS table_namespace FROM %s",
			      i ? " UNION " : "", ops->exact_before,
			      ops->exact_after, ops->exact_before, tables[i][1],
			      ops->exact_after, tables[i][0]);
	buffer_puts(&text, " ORDER BY 1");
	return buffer_detach(&text);
}

/* Checks that the database is a catalog at all, and has one of that name. */
static int check_name(struct sql *sql, struct inquiry *inquiry,
		      struct error *err)
{
	const struct sql_query *all = &inquiry->namespaces;
	struct error problem;

	TRY(query_namespaces(sql, &inquiry->namespaces, err));
	for (size_t i = 0; i < all->rows.count; i++)
		if (is_in_catalog(&all->rows.items[i], inquiry))
			return 0;
	error_format(&problem, "there is no catalog '%s'",
		     buffer_text(&inquiry->catalog));
	return all->rows.count ? offer_catalogs(all, problem.message, err) : 0;
}

static int start(struct metastore *metastore, const struct database_ops *ops,
		 const struct properties *settings, struct error *err)
{
	SCOPED(inquiry_release) struct inquiry inquiry = { 0 };
	const char *name = setting_get(settings, SQL_CATALOG_SETTING);
	struct sql *sql = (struct sql *)metastore;

	TRY(database_init(&sql->database, ops, metastore->io.env, settings,
			  err));
	sql->select_namespaces = spell_select_namespaces(ops);
	if (!sql->select_namespaces)
		return error_memory(err);
	buffer_puts(&inquiry.catalog, name);
	TRY(buffer_check(&inquiry.catalog, err));
	TRY(name ? check_name(sql, &inquiry, err) :
		   take_only_catalog(sql, &inquiry, err));
	if (!inquiry.catalog.len)
		return 0;
	sql->name = buffer_detach(&inquiry.catalog);
	return sql->name ? 0 : error_memory(err);
}

static int start_mysql(struct metastore *metastore,
		       const struct properties *settings, struct error *err)
{
	return start(metastore, &mysql_database, settings, err);
}

static int start_postgres(struct metastore *metastore,
			  const struct properties *settings, struct error *err)
{
	return start(metastore, &postgres_database, settings, err);
}

static int start_sqlite(struct metastore *metastore,
			const struct properties *settings, struct error *err)
{
	return start(metastore, &sqlite_database, settings, err);
}

static void release(struct metastore *metastore)
{
	struct sql *sql = (struct sql *)metastore;

	database_release(&sql->database);
	free(sql->name);
	free(sql->select_namespaces);
}

#define SQL_METASTORE(start_with_database)                          \
	{                                                           \
		.title = "the SQL catalog", .list = list,           \
		.has_namespace = has_namespace, .get = get,         \
		.start = (start_with_database), .release = release, \
		.struct_bytes = sizeof(struct sql),                 \
	}

const struct metastore_ops mysql_metastore = SQL_METASTORE(start_mysql);
const struct metastore_ops postgres_metastore = SQL_METASTORE(start_postgres);
const struct metastore_ops sqlite_metastore = SQL_METASTORE(start_sqlite);
