#include "model/catalog/drivers.h"

#include <strings.h>

#include "model/catalog/glue/glue.h"
#include "model/catalog/hive/hive.h"
#include "model/catalog/rest/rest.h"
#include "model/catalog/sql/sql.h"
#include "model/catalog/sql/sqlite.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"

/* Catalogs in different databases share the type "sql". */
static const struct driver {
	const char *type; /* as PyIceberg spells it */
	/*
	 * Of its uri, which may have "jdbc:" in front, and SQLAlchemy's
	 * "+DRIVER" after.
	 */
	const char *schemes[2];
	const struct metastore_ops *metastore; /* NULL for REST */
	enum {
		URI_OF_SERVER,
		URI_OF_FILE,
		URI_ANY_FORM, /* once the type is stated, it needs no scheme */
		URI_UNNEEDED,
	} uri;
} drivers[] = {
	{ "rest", { "https", "http" }, NULL, URI_ANY_FORM },
	{ "glue", { "glue" }, &glue_metastore, URI_UNNEEDED },
	{ "hive", { "thrift" }, &hive_metastore, URI_ANY_FORM },
	{ "sql", { "postgresql", "postgres" }, &postgres_metastore },
	{ "sql", { "mysql", "mariadb" }, &mysql_metastore },
	{ "sql", { "sqlite" }, &sqlite_metastore, URI_OF_FILE },
};

/* Java's name for a type, and the last part of a class's name in either. */
static const struct {
	const char *alias, *type;
} aliases[] = {
	{ "GlueCatalog", "glue" }, { "HiveCatalog", "hive" },
	{ "jdbc", "sql" },	   { "JdbcCatalog", "sql" },
	{ "RestCatalog", "rest" }, { "SqlCatalog", "sql" },
};

/* NULL if the settings leave the type to the uri. */
static const char *stated_type(const struct properties *settings)
{
	const char *names[] = { "type", "py-catalog-impl", "catalog-impl" };
	const char *type = NULL, *last;

	for (size_t i = 0; !type && i < COUNT_OF(names); i++)
		type = setting_get(settings, names[i]);
	if (!type)
		return NULL;
	last = strrchr(type, '.');
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (!strcasecmp(last ? last + 1 : type, aliases[i].alias))
			return aliases[i].type;
	return type;
}

static bool takes_uri(const struct driver *driver, const char *uri)
{
	size_t len;

	if (!strncasecmp(uri, "jdbc:", strlen("jdbc:")))
		uri += strlen("jdbc:");
	len = strcspn(uri, "+:");
	if (uri[strcspn(uri, ":/")] != ':')
		return false;
	for (size_t i = 0; i < COUNT_OF(driver->schemes); i++)
		if (driver->schemes[i] && strlen(driver->schemes[i]) == len &&
		    !strncasecmp(uri, driver->schemes[i], len))
			return true;
	return false;
}

static bool has_type(const struct driver *driver, const char *type)
{
	return !type || !strcasecmp(type, driver->type);
}

static bool fits(const struct driver *driver, const char *type, const char *uri)
{
	if (!has_type(driver, type))
		return false;
	if (type && driver->uri == URI_UNNEEDED)
		return true;
	if (!uri)
		return false;
	return takes_uri(driver, uri) ||
	       (type && driver->uri == URI_ANY_FORM) ||
	       (driver->uri == URI_OF_FILE && sqlite_is_database(uri));
}

/* Either may be NULL. */
static const struct driver *find_driver(const char *type, const char *uri)
{
	for (size_t i = 0; i < COUNT_OF(drivers); i++)
		if (fits(&drivers[i], type, uri))
			return &drivers[i];
	return NULL;
}

bool drivers_take_uri(const char *source)
{
	return find_driver(NULL, source);
}

static void put_schemes(struct buffer *out, const char *type)
{
	for (size_t i = 0; i < COUNT_OF(drivers); i++)
		if (has_type(&drivers[i], type))
			buffer_printf(out, " %s:", drivers[i].schemes[0]);
}

void drivers_put_schemes(struct buffer *out)
{
	put_schemes(out, NULL);
}

static int no_driver(const char *type, struct error *err)
{
	SCOPED(buffer_release) struct buffer schemes = { 0 };

	put_schemes(&schemes, type);
	TRY(buffer_check(&schemes, err));
	if (!schemes.len)
		return error_set(err, -ENOTSUP,
				 "a catalog of type '%s' is not supported; its "
				 "tables can be mounted by their location",
				 type);
	return error_set(err, -EINVAL,
			 "the catalog needs a uri that starts with one of:%s",
			 buffer_text(&schemes));
}

/* A catalog's warehouse may be a mere name, and then allows nothing. */
static int allow_warehouse(struct environment *env,
			   const struct properties *settings, struct error *err)
{
	const char *warehouse = setting_get(settings, "warehouse");

	if (!warehouse || !strchr(warehouse, '/'))
		return 0;
	return environment_allow(env, warehouse, err);
}

static int allow_database_folder(struct environment *env, const char *uri,
				 struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	TRY(sqlite_put_path(&path, uri, err));
	path.len = MAX(location_folder(buffer_span(&path)).len, strlen("/"));
	return environment_allow(env, buffer_text(&path), err);
}

int drivers_connect(struct connection *out, struct environment *env,
		    const struct properties *settings, struct error *err)
{
	SCOPED(storage_release) struct storage *remote = NULL;
	const char *type = stated_type(settings);
	const char *uri = setting_get(settings, "uri");
	const struct driver *driver = find_driver(type, uri);

	if (!driver)
		return no_driver(type, err);
	out->remote = driver->uri != URI_OF_FILE;
	if (!out->remote)
		TRY(allow_database_folder(env, uri, err));
	TRY(allow_warehouse(env, settings, err));
	if (!driver->metastore)
		return rest_catalog_new(&out->catalog, env, settings, err);
	TRY(remote_storage_new(&remote, env, settings,
			       out->remote ? REMOTE_ALWAYS : REMOTE_IF_ASKED,
			       err));
	return metastore_new(&out->catalog, driver->metastore,
			     &(struct file_io){ env, remote }, settings, err);
}
