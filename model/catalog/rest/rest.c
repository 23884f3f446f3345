#include "model/catalog/rest/rest.h"

#include "model/base/escape.h"
#include "model/catalog/identifier.h"
#include "model/catalog/rest/reply.h"
#include "model/catalog/rest/table.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"

#define PAGES_MAX 100000

struct rest_catalog {
	struct catalog catalog;
	struct file_io io;
	struct rest_session *session;
};

/* The tables, or the namespaces, in one namespace. */
struct listing {
	struct rest_session *session;
	struct identifier parent;
	enum catalog_kind kind;
	struct buffer token; /* of the next page */
	int status;	     /* of the latest reply */
};

static int put_route(struct buffer *out, const struct listing *listing,
		     struct error *err)
{
	struct span separator = buffer_span(&listing->session->plain_separator);
	struct identifier parent = listing->parent;

	if (listing->kind == CATALOG_TABLE)
		TRY(rest_route_namespace(out, listing->session, parent, err));
	buffer_puts(out,
		    listing->kind == CATALOG_TABLE ? "/tables" : "namespaces");
	buffer_puts(out, "?pageToken=");
	escape_url(out, buffer_span(&listing->token), "");
	for (size_t i = 0; listing->kind != CATALOG_TABLE && i < parent.count;
	     i++) {
		if (i)
			escape_url(out, separator, "");
		else
			buffer_puts(out, "&parent=");
		escape_url(out, span_of(parent.levels[i]), "");
	}
	return buffer_check(out, err);
}

static int get_page(struct listing *listing, struct map *names,
		    struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer route = { 0 };
	int rc;

	TRY(put_route(&route, listing, err));
	rc = rest_send(listing->session,
		       &(struct rest_request){ buffer_text(&route) }, &reply,
		       err);
	listing->status = reply.status;
	listing->token.len = 0;
	TRY(rc);
	return rest_parse_page(names, &listing->token, listing->kind,
			       listing->parent, buffer_span(&reply.body), err);
}

static int get_later_pages(struct listing *listing, struct map *names,
			   struct error *err)
{
	SCOPED(map_release) struct map tokens = { 0 };

	while (listing->token.len) {
		size_t index;
		int rc = map_add(&tokens, buffer_span(&listing->token), &index,
				 err);

		if (rc == 0 || tokens.keys.count > PAGES_MAX)
			return error_damaged(err, "the pages never end");
		if (rc > 0)
			rc = get_page(listing, names, err);
		TRY(rc == -ENOENT ? -EIO : rc);
	}
	return 0;
}

/* Adds to `names`. Gives 1, or 0 if the catalog knows no such parent. */
static int get_names(struct rest_session *session, struct identifier parent,
		     enum catalog_kind kind, struct map *names,
		     struct error *err)
{
	struct listing listing = { session, parent, kind };
	int rc = get_page(&listing, names, err);
	/* Catalogs without nesting call the very question a bad one. */
	bool flat =
		kind == CATALOG_NAMESPACE && listing.status == HTTP_BAD_REQUEST;
	bool absent = parent.count && (rc == -ENOENT || (rc == -EIO && flat));

	if (rc == 0)
		rc = get_later_pages(&listing, names, err);
	buffer_release(&listing.token);
	if (absent)
		return 0;
	if (rc == -ENOENT)
		rc = -EIO;
	TRY(error_wrap(err, rc, "catalog: listing %s",
		       kind == CATALOG_TABLE ? "tables" : "namespaces"));
	return 1;
}

static int list(struct catalog *catalog, struct identifier namespace,
		const struct catalog_visitor *visitor, struct error *err)
{
	struct rest_session *session =
		((struct rest_catalog *)catalog)->session;
	SCOPED(map_release) struct map names = { 0 };
	int exists = 1;
	size_t tables;

	TRY(identifier_check(namespace, session->plain_separator.data, err));
	if (namespace.count)
		exists = get_names(session, namespace, CATALOG_TABLE, &names,
				   err);
	TRY(exists);
	tables = names.keys.count;
	TRY(get_names(session, namespace, CATALOG_NAMESPACE, &names, err));
	if (!exists && !names.keys.count)
		return identifier_absent(namespace, err);
	for (size_t i = 0; i < names.keys.count; i++)
		TRY(visitor->visit(
			visitor->context, names.keys.items[i],
			i < tables ? CATALOG_TABLE : CATALOG_NAMESPACE, err));
	return 0;
}

/*
 * A bad request may mean a name that the catalog would not allow, or some other
 * trouble. Gives -ENOENT for the first, and else -EIO, leaving `err` as it is.
 */
static int judge_bad_request(struct rest_session *session,
			     struct identifier name, enum catalog_kind kind)
{
	SCOPED(map_release) struct map names = { 0 };
	struct error ignored;
	int rc = get_names(session, identifier_parent(name), kind, &names,
			   &ignored);

	if (rc < 0 && rc != -EACCES)
		return -EIO;
	return map_find(&names, span_of(identifier_last(name))) == MAP_ABSENT ?
		       -ENOENT :
		       -EIO;
}

/* Gives 1 if there is such a thing, and otherwise 0. */
static int ask_for(struct rest_session *session, struct identifier name,
		   enum catalog_kind kind, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer route = { 0 };
	struct rest_request request = { .head = kind == CATALOG_TABLE &&
						session->answers_head };
	int rc = kind == CATALOG_TABLE ?
			 rest_route_table(&route, session, name, err) :
			 rest_route_namespace(&route, session, name, err);

	request.route = buffer_text(&route);
	if (rc == 0)
		rc = rest_send(session, &request, &reply, err);
	if (rc == -EIO && reply.status == HTTP_BAD_REQUEST)
		rc = judge_bad_request(session, name, kind);
	if (rc == -ENOENT)
		return 0;
	return rc < 0 ? error_wrap(err, rc, "catalog: %s", request.route) : 1;
}

/* Some catalogs know a namespace only by those below it. */
static int is_namespace(struct rest_session *session, struct identifier name,
			struct error *err)
{
	SCOPED(map_release) struct map below = { 0 };
	int rc = ask_for(session, name, CATALOG_NAMESPACE, err);

	if (rc)
		return rc;
	TRY(identifier_check(name, session->plain_separator.data, err));
	rc = get_names(session, name, CATALOG_NAMESPACE, &below, err);
	return rc < 0 && rc != -EACCES ? rc : below.keys.count > 0;
}

static int find(struct catalog *catalog, struct identifier name,
		enum catalog_kind *out, struct error *err)
{
	struct rest_session *session =
		((struct rest_catalog *)catalog)->session;
	int table = ask_for(session, name, CATALOG_TABLE, err);
	struct error problem;
	int rc;

	*out = table > 0 ? CATALOG_TABLE : CATALOG_NAMESPACE;
	if (table > 0 || !name.count)
		return 0;
	/* Someone with no right to tables here may have one to a namespace. */
	if (table < 0 && table != -EACCES)
		return table;
	rc = is_namespace(session, name, table ? &problem : err);
	if (rc > 0)
		return 0;
	if (table)
		return table;
	return rc ? rc : identifier_absent(name, err);
}

static int open_table(struct catalog *catalog, struct identifier name,
		      struct table_source **out, struct error *err)
{
	const struct rest_catalog *rest = (struct rest_catalog *)catalog;

	return rest_table_new(out, rest->session, &rest->io, name, err);
}

static void destroy(struct catalog *catalog)
{
	struct rest_catalog *rest = (struct rest_catalog *)catalog;

	storage_unref(rest->io.remote);
	rest_session_unref(rest->session);
	free(rest);
}

/*
 * Some servers give their configuration to anyone, for any warehouse. Having no
 * right to list is no fault, though: tables can still be named.
 */
static int check_access(struct rest_session *session, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	const struct rest_request request = {
		"namespaces?pageSize=1&pageToken="
	};
	int rc = rest_send(session, &request, &reply, err);

	if (rc == -EACCES && reply.status == HTTP_FORBIDDEN && !session->abroad)
		return 0;
	if (reply.status == HTTP_NOT_FOUND)
		return error_set(err, -EINVAL,
				 "%.*snamespaces: %s; check the options "
				 "warehouse and prefix",
				 SPAN_ARG(buffer_span(&session->root)),
				 err->message);
	return error_wrap(err, rc, "listing namespaces");
}

int rest_catalog_new(struct catalog **out, struct environment *env,
		     const struct properties *settings, struct error *err)
{
	static const struct catalog_ops ops = { list, find, open_table,
						destroy };
	SCOPED(rest_session_release) struct rest_session *session = NULL;
	SCOPED(storage_release) struct storage *remote = NULL;
	struct rest_catalog *rest;
	const char *warehouse;

	TRY(remote_storage_new(&remote, env, settings, REMOTE_ALWAYS, err));
	TRY(rest_session_new(&session, settings, err));
	TRY(check_access(session, err));
	warehouse = rest_setting(session, "warehouse");
	if (location_is_remote(span_of(warehouse)))
		TRY(environment_allow(env, warehouse, err));
	rest = malloc(sizeof(*rest));
	if (!rest)
		return error_memory(err);
	*rest = (struct rest_catalog){ { &ops },
				       { env, storage_ref(remote) },
				       rest_session_ref(session) };
	*out = &rest->catalog;
	return 0;
}
