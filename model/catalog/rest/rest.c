#include "model/catalog/rest/rest.h"

#include "model/catalog/identifier.h"
#include "model/catalog/names.h"
#include "model/catalog/rest/find.h"
#include "model/catalog/rest/listing.h"
#include "model/catalog/rest/reply.h"
#include "model/catalog/rest/table.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"

struct rest_catalog {
	struct catalog catalog;
	struct file_io io;
	struct rest_session *session;
};

static struct rest_session *session_of(struct catalog *catalog)
{
	return ((struct rest_catalog *)catalog)->session;
}

/* The listings of one namespace, of which some may be refused. */
struct gathering {
	struct catalog_names names;
	bool exists;
	bool refused[CATALOG_KINDS];
	int rc; /* of the first refusal, whose words are in `problem` */
	struct error problem;
};

static void gathering_release(struct gathering *gathering)
{
	catalog_names_release(&gathering->names);
}

static int gather(struct gathering *gathering, struct rest_session *session,
		  struct identifier namespace, enum catalog_kind kind,
		  struct error *err)
{
	struct rest_listing listing = { .session = session,
					.parent = namespace,
					.kind = kind,
					.names = &gathering->names.of[kind] };
	int rc = rest_list(&listing, err);

	/* Some servers list no namespaces in one that is not there. */
	gathering->exists |=
		rc > 0 && (kind == CATALOG_TABLE || !namespace.count);
	if (!listing.refused)
		return rc;
	gathering->refused[kind] = true;
	if (!gathering->rc)
		gathering->rc =
			error_set(&gathering->problem, rc, "%s", err->message);
	return 0;
}

static int list(struct catalog *catalog, struct identifier namespace,
		const struct catalog_visitor *visitor, struct error *err)
{
	SCOPED(gathering_release) struct gathering all = { 0 };
	struct rest_session *session = session_of(catalog);

	TRY(identifier_check(namespace, session->plain_separator.data, err));
	if (namespace.count)
		TRY(gather(&all, session, namespace, CATALOG_TABLE, err));
	TRY(gather(&all, session, namespace, CATALOG_NAMESPACE, err));
	if (namespace.count && session->has_views)
		TRY(gather(&all, session, namespace, CATALOG_VIEW, err));
	/* What may not be listed must not look empty. */
	if (!all.exists && catalog_names_is_empty(&all.names))
		return all.refused[namespace.count ? CATALOG_TABLE :
						     CATALOG_NAMESPACE] ?
			       error_set(err, all.rc, "%s",
					 all.problem.message) :
			       identifier_absent(namespace, err);
	TRY(catalog_names_visit(&all.names, visitor, err));
	return all.rc ? error_set(err, 1, "%s", all.problem.message) : 0;
}

static int find(struct catalog *catalog, struct identifier name,
		enum catalog_kind *out, struct error *err)
{
	return rest_find(session_of(catalog), name, out, err);
}

static int read_view(struct catalog *catalog, struct identifier name,
		     struct buffer *out, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer route = { 0 };
	struct rest_table view = { 0 };
	int rc;

	TRY(rest_route(&route, session_of(catalog), name, CATALOG_VIEW, err));
	rc = rest_send(session_of(catalog),
		       &(struct rest_request){ .route = buffer_text(&route) },
		       &reply, err);
	if (rc == 0)
		rc = rest_parse_table(&view, buffer_span(&reply.body), err);
	TRY(error_wrap(err, rc, "catalog: %s", buffer_text(&route)));
	buffer_put(out, view.metadata);
	return buffer_check(out, err);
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
	static const struct catalog_ops ops = {
		.list = list,
		.find = find,
		.open_table = open_table,
		.read_view = read_view,
		.destroy = destroy,
	};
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
