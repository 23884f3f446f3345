/* Telling the kinds of SOURCE apart, and opening each. */
#include <limits.h>

#include "model/catalog/catalog.h"
#include "model/catalog/drivers.h"
#include "model/catalog/folder.h"
#include "model/catalog/pyiceberg.h"
#include "model/catalog/sql/sql.h"
#include "model/catalog/warehouse.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"
#include "model/io/resolve.h"
#include "model/io/schemes.h"
#include "model/table/metadata_name.h"

#define NAMED "catalog:"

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

	if (scheme_is_hadoops(scheme))
		return error_set(
			err, -ENOTSUP,
			"the scheme '%.*s' is not supported; " HADOOP_ADVICE,
			SPAN_ARG(scheme));
	schemes_put_all(&stores);
	drivers_put_schemes(&stores);
	return error_set(err, -ENOTSUP,
			 "the scheme '%.*s' is not supported; give a path, or "
			 "one of file:%s catalog:",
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

static int load_named(struct properties *settings, const char *given,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };

	buffer_puts(&name, given);
	TRY(pyiceberg_load(settings, &name, err));
	return setting_fill(settings, SQL_CATALOG_SETTING, buffer_text(&name),
			    err);
}

static int connect_any(struct connection *out, struct environment *env,
		       const char *source, struct error *err)
{
	SCOPED(properties_release) struct properties settings = { 0 };
	bool named = span_starts(span_of(source), SPAN(NAMED));

	if (!named && !drivers_take_uri(source))
		return connect_storage(out, env, source, err);
	if (named)
		TRY(load_named(&settings, source + strlen(NAMED), err));
	TRY(properties_merge(&settings, &env->properties, err));
	if (!named && setting_get(&settings, "uri"))
		return error_set(
			err, -EINVAL,
			"SOURCE is a uri already, so leave out -o uri=");
	if (!named)
		TRY(setting_fill(&settings, "uri", source, err));
	return drivers_connect(out, env, &settings, err);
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
	const char *slashes = strstr(source, "://"), *host, *at, *query;
	struct span text = span_of(source);
	bool is_jdbc = strstr(source, "jdbc:");

	if (is_sound_object(text) ||
	    (!is_jdbc && (!slashes || location_is_local(text)))) {
		buffer_puts(out, source);
		return;
	}
	host = slashes ? slashes + strlen("://") : source;
	buffer_put(out, span_between(source, host));
	/* A password may hold a '/' or a '?' that should have been encoded. */
	at = *host == '/' ? NULL : strrchr(host, '@');
	query = strpbrk(host, "?;");
	/* But one in the query may hold an '@', and then nothing is sure. */
	if (at && query && query < at &&
	    memchr(query, '=', (size_t)(at - query))) {
		buffer_puts(out, "(hidden)");
		return;
	}
	host = at ? at + 1 : host;
	buffer_put(out, (struct span){ host, strcspn(host, "?#;") });
}
