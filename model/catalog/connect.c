/* Telling the kinds of SOURCE apart, and opening each. */
#include <limits.h>
#include <strings.h>

#include "model/catalog/catalog.h"
#include "model/catalog/folder.h"
#include "model/catalog/pyiceberg.h"
#include "model/catalog/rest/rest.h"
#include "model/catalog/sql.h"
#include "model/catalog/warehouse.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"
#include "model/io/resolve.h"
#include "model/io/schemes.h"
#include "model/table/metadata_name.h"

#define NAMED "catalog:"

static bool starts(const char *text, const char *prefix)
{
	return !strncasecmp(text, prefix, strlen(prefix));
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

static int allow(struct environment *env, struct span folder, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	buffer_put(&text, folder.len ? folder : SPAN("/"));
	TRY(buffer_check(&text, err));
	return environment_allow(env, buffer_text(&text), err);
}

/* The folder that holds all of the table whose metadata `location` may be. */
static int allow_own_folder(struct environment *env, struct span location,
			    struct error *err)
{
	if (metadata_is_file_name(location_name(location)))
		location = location_folder(location);
	if (span_ends(location_split(location).path, SPAN("/metadata")))
		location = location_folder(location);
	return allow(env, location, err);
}

/* Of a metadata file, the name stays: it says what the file is. */
static int put_absolute(struct buffer *out, struct buffer *path,
			struct error *err)
{
	struct span name = location_name(buffer_span(path));
	char real[PATH_MAX];

	if (!realpath(buffer_text(path), real))
		return resolve_errno(err);
	if (!metadata_is_file_name(name) ||
	    metadata_is_file_name(location_name(span_of(real)))) {
		buffer_puts(out, real);
		return 0;
	}
	buffer_put(out, (struct span){ path->data, path->len - name.len });
	buffer_putc(out, '.');
	TRY(buffer_check(out, err));
	if (!realpath(buffer_text(out), real))
		return resolve_errno(err);
	out->len = 0;
	buffer_printf(out, "%s/%s", real, name.data);
	return 0;
}

static int put_prefix(struct buffer *out, struct span text, struct error *err)
{
	struct location parts = location_split(text);
	const struct store_kind *store = scheme_store(parts.scheme);

	/* Not quoted: some tools take keys in front of the bucket. */
	if (!store->is_bucket(parts.authority))
		return error_set(err, -EINVAL, "not of the form %s",
				 store->form);
	while (span_ends(text, SPAN("/")))
		text.len--;
	buffer_put(out, text);
	return 0;
}

static int scheme_unknown(struct span scheme, struct error *err)
{
	SCOPED(buffer_release) struct buffer stores = { 0 };

	schemes_put_all(&stores);
	return error_set(err, -ENOTSUP,
			 "the scheme '%.*s' is not supported; give a path, or "
			 "one of file:%s http: https: sqlite: catalog:",
			 SPAN_ARG(scheme), buffer_text(&stores));
}

static int put_location(struct buffer *out, const char *source,
			struct error *err)
{
	SCOPED(buffer_release) struct buffer normal = { 0 };
	struct span text = span_of(source);

	if (!location_is_local(text) && !location_is_remote(text))
		return scheme_unknown(location_split(text).scheme, err);
	location_normalise(&normal, text);
	TRY(buffer_check(&normal, err));
	TRY(location_is_remote(text) ?
		    put_prefix(out, buffer_span(&normal), err) :
		    put_absolute(out, &normal, err));
	return buffer_check(out, err);
}

static int connect_storage(struct connection *out, struct environment *env,
			   const char *source, struct error *err)
{
	SCOPED(buffer_release) struct buffer place = { 0 };
	SCOPED(storage_release) struct storage *remote = NULL;
	const char *location;
	struct file_io io;
	int rc;

	TRY(put_location(&place, source, err));
	location = buffer_text(&place);
	out->remote = location_is_remote(span_of(location));
	TRY(remote_storage_new(&remote, env, &env->properties,
			       out->remote ? REMOTE_ALWAYS : REMOTE_IF_ASKED,
			       err));
	if (out->remote)
		TRY(remote_storage_check(remote, location, err));
	TRY(allow_own_folder(env, span_of(location), err));
	io = (struct file_io){ env, remote };
	rc = folder_source_new(&out->table, &io, location, err);
	if (rc != -ENOENT ||
	    metadata_is_file_name(location_name(span_of(location))))
		return rc;
	return warehouse_new(&out->catalog, &io, location, err);
}

static int connect_sqlite(struct connection *out, struct environment *env,
			  const struct properties *settings, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	SCOPED(storage_release) struct storage *remote = NULL;
	const char *uri = setting_get(settings, "uri");

	TRY(sql_put_path(&path, uri, err));
	TRY(remote_storage_new(&remote, env, settings, REMOTE_IF_ASKED, err));
	TRY(allow(env, location_folder(buffer_span(&path)), err));
	TRY(allow_warehouse(env, settings, err));
	return sql_catalog_new(&out->catalog, &(struct file_io){ env, remote },
			       buffer_text(&path),
			       setting_get(settings, SQL_CATALOG_NAME), err);
}

static int connect_rest(struct connection *out, struct environment *env,
			const struct properties *settings, struct error *err)
{
	out->remote = true;
	TRY(allow_warehouse(env, settings, err));
	return rest_catalog_new(&out->catalog, env, settings, err);
}

/* A kind of catalog. Those in different databases share the type "sql". */
static const struct driver {
	const char *type; /* as PyIceberg spells it */
	/* How its uri starts, after any "jdbc:". Such a uri is a SOURCE too. */
	const char *schemes[4];
	int (*connect)(struct connection *out, struct environment *env,
		       const struct properties *settings, struct error *err);
} drivers[] = {
	{ "rest", { "http://", "https://" }, connect_rest },
	{ "sql", { "sqlite:", "sqlite+" }, connect_sqlite },
};

/* Java's name for a type, and the last part of a class's name in either. */
static const struct {
	const char *alias, *type;
} aliases[] = {
	{ "jdbc", "sql" },
	{ "JdbcCatalog", "sql" },
	{ "RestCatalog", "rest" },
	{ "SqlCatalog", "sql" },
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
	if (starts(uri, "jdbc:"))
		uri += strlen("jdbc:");
	for (size_t i = 0; i < COUNT_OF(driver->schemes); i++)
		if (driver->schemes[i] && starts(uri, driver->schemes[i]))
			return true;
	return false;
}

/* Either may be NULL, and then rules nothing out. */
static const struct driver *find_driver(const char *type, const char *uri)
{
	for (size_t i = 0; i < COUNT_OF(drivers); i++)
		if ((!type || !strcasecmp(type, drivers[i].type)) &&
		    (!uri || takes_uri(&drivers[i], uri)))
			return &drivers[i];
	return NULL;
}

static int needs_uri(const char *type, struct error *err)
{
	SCOPED(buffer_release) struct buffer schemes = { 0 };

	for (size_t i = 0; i < COUNT_OF(drivers); i++)
		if (!type || !strcasecmp(type, drivers[i].type))
			buffer_printf(&schemes, " %s", drivers[i].schemes[0]);
	return error_set(err, -EINVAL,
			 "the catalog needs a uri that starts with one of:%s",
			 buffer_text(&schemes));
}

static int connect_catalog(struct connection *out, struct environment *env,
			   const struct properties *settings, struct error *err)
{
	const char *type = stated_type(settings);
	const char *uri = setting_get(settings, "uri");
	const struct driver *driver = find_driver(type, uri);

	if (!find_driver(type, NULL))
		return error_set(err, -ENOTSUP,
				 "a catalog of type '%s' is not supported; its "
				 "tables can be mounted by their location",
				 type);
	/* A REST catalog's address may come without a scheme. */
	if (!driver && type && !strcasecmp(type, "rest"))
		driver = find_driver(type, NULL);
	if (!driver || !uri)
		return needs_uri(type, err);
	return driver->connect(out, env, settings, err);
}

static int load_named(struct properties *settings, const char *given,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };

	buffer_puts(&name, given);
	TRY(pyiceberg_load(settings, &name, err));
	return setting_fill(settings, SQL_CATALOG_NAME, buffer_text(&name),
			    err);
}

static int connect_any(struct connection *out, struct environment *env,
		       const char *source, struct error *err)
{
	SCOPED(properties_release) struct properties settings = { 0 };

	if (span_starts(span_of(source), SPAN(NAMED)))
		TRY(load_named(&settings, source + strlen(NAMED), err));
	else if (find_driver(NULL, source))
		TRY(setting_fill(&settings, "uri", source, err));
	else
		return connect_storage(out, env, source, err);
	TRY(properties_merge(&settings, &env->properties, err));
	return connect_catalog(out, env, &settings, err);
}

int catalog_connect(struct connection *out, struct environment *env,
		    const char *source, struct error *err)
{
	SCOPED(buffer_release) struct buffer shown = { 0 };
	int rc;

	*out = (struct connection){ 0 };
	rc = connect_any(out, env, source, err);
	/*
	 * A bad setting is seldom the command line's, so it is no wrong call.
	 */
	if (rc == -EINVAL)
		rc = -EIO;
	catalog_put_source(&shown, source);
	if (rc < 0 && span_starts(span_of(err->message), buffer_span(&shown)))
		return rc;
	return error_wrap(err, rc, "%s", buffer_text(&shown));
}

/* Some stores have an '@' in their buckets' names. */
static bool is_sound_object(struct span text)
{
	struct location parts = location_split(text);
	const struct store_kind *store = scheme_store(parts.scheme);

	return store && store->is_bucket(parts.authority);
}

void catalog_put_source(struct buffer *out, const char *source)
{
	const char *host = strstr(source, "://"), *at;
	struct span text = span_of(source);

	if (!host || is_sound_object(text) ||
	    (location_is_local(text) && !strstr(source, "jdbc:"))) {
		buffer_puts(out, source);
		return;
	}
	host += strlen("://");
	buffer_put(out, span_between(source, host));
	/* A password may hold a '/' or a '?' that should have been encoded. */
	at = strrchr(host, '@');
	if (at && *host != '/')
		host = at + 1;
	buffer_put(out, (struct span){ host, strcspn(host, "?#") });
}
