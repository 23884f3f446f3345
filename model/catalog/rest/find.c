#include "model/catalog/rest/find.h"

#include "model/base/log.h"
#include "model/catalog/identifier.h"
#include "model/catalog/rest/listing.h"

/* Set the first three members. */
struct inquiry {
	struct rest_session *session;
	struct identifier name;
	enum catalog_kind kind;

	bool forbidden; /* the catalog knows us, and we lack a grant */
};

/* Gives 1 if the parent's listing has the name, and 0 if it has not. */
static int is_listed(const struct inquiry *inquiry, bool *refused,
		     struct error *err)
{
	SCOPED(map_release) struct map names = { 0 };
	struct rest_listing listing = {
		.session = inquiry->session,
		.parent = identifier_parent(inquiry->name),
		.kind = inquiry->kind,
		.names = &names,
	};
	int rc = rest_list(&listing, err);

	*refused = listing.refused;
	TRY(rc);
	return map_find(&names, span_of(identifier_last(inquiry->name))) !=
	       MAP_ABSENT;
}

/*
 * A bad request may mean a name that the catalog would not allow, or some other
 * trouble. Gives -ENOENT for the first, and else -EIO, leaving `err` as it is.
 */
static int judge_bad_request(const struct inquiry *inquiry)
{
	struct error ignored;
	bool refused;
	int rc = is_listed(inquiry, &refused, &ignored);

	return rc == 0 || refused ? -ENOENT : -EIO;
}

/* A reply to HEAD has no words, so one that fails is asked for again in full.
 */
static int send_question(const struct inquiry *inquiry, const char *route,
			 struct http_reply *reply, struct error *err)
{
	bool is_table = inquiry->kind == CATALOG_TABLE;
	struct rest_request request = {
		.route = route,
		.head = is_table && inquiry->session->answers_head,
		.gives_table = is_table,
	};
	int rc = rest_send(inquiry->session, &request, reply, err);

	if (rc == 0 || !request.head ||
	    (reply->status / 100 != 4 && !rest_is_unsupported(reply->status)))
		return rc;
	request.head = false;
	return rest_send(inquiry->session, &request, reply, err);
}

/* Glue and Unity have tables of other formats, and say so when they deny them.
 */
static bool speaks_of_format(const char *message)
{
	return strcasestr(message, "not an iceberg") ||
	       strstr(message, "NoSuchIceberg");
}

/* Gives 1 if there is such a thing, and otherwise 0. */
static int ask(struct inquiry *inquiry, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer route = { 0 };
	int rc = rest_route(&route, inquiry->session, inquiry->name,
			    inquiry->kind, err);

	if (rc == 0)
		rc = send_question(inquiry, buffer_text(&route), &reply, err);
	inquiry->forbidden = rc == -EACCES && reply.status == HTTP_FORBIDDEN;
	if (rc == -EIO && (reply.status == HTTP_BAD_REQUEST ||
			   rest_is_unsupported(reply.status)))
		rc = judge_bad_request(inquiry);
	if (rc == 0)
		return 1;
	error_prepend(err, "catalog: %s", buffer_text(&route));
	if (rc == -ENOENT && reply.status && speaks_of_format(err->message))
		log_problem("%s", err->message);
	return rc == -ENOENT ? 0 : rc;
}

/* Some catalogs know a namespace only by those below it. */
static int has_children(const struct inquiry *inquiry, struct error *err)
{
	SCOPED(map_release) struct map below = { 0 };
	struct rest_listing listing = { .session = inquiry->session,
					.parent = inquiry->name,
					.kind = CATALOG_NAMESPACE,
					.names = &below };
	int rc;

	if (identifier_check(inquiry->name,
			     inquiry->session->plain_separator.data, err) < 0)
		return 0;
	rc = rest_list(&listing, err);
	return rc < 0 && !listing.refused ? rc : below.keys.count > 0;
}

/*
 * In Polaris, to read a namespace's properties is a grant of its own, which the
 * right to read its tables does not imply. If both listings are refused too,
 * the answer is `otherwise`.
 */
static int infer_namespace(const struct inquiry *inquiry, int otherwise,
			   struct error *err)
{
	SCOPED(map_release) struct map tables = { 0 };
	struct rest_listing listing = { .session = inquiry->session,
					.parent = inquiry->name,
					.kind = CATALOG_TABLE,
					.names = &tables };
	int rc = rest_list(&listing, err);
	bool refused;

	if (!listing.refused)
		return rc ? rc : has_children(inquiry, err);
	rc = is_listed(inquiry, &refused, err);
	return refused ? otherwise : rc;
}

static int is_namespace(struct rest_session *session, struct identifier name,
			bool may_assume, struct error *err)
{
	struct inquiry inquiry = { session, name, CATALOG_NAMESPACE };
	int rc = ask(&inquiry, err);

	if (inquiry.forbidden)
		return infer_namespace(&inquiry,
				       may_assume ? CATALOG_ASSUMED : 0, err);
	return rc ? rc : has_children(&inquiry, err);
}

int rest_find(struct rest_session *session, struct identifier name,
	      enum catalog_kind *out, struct error *err)
{
	struct inquiry table = { session, name, CATALOG_TABLE };
	struct inquiry view = { session, name, CATALOG_VIEW };
	int as_table = ask(&table, err), rc;
	struct error problem;

	*out = as_table > 0 ? CATALOG_TABLE : CATALOG_NAMESPACE;
	if (as_table > 0 || !name.count)
		return 0;
	if (as_table < 0 && !table.forbidden)
		return as_table;
	/*
	 * Someone with no right to tables here may have one to a namespace. It
	 * takes evidence, though, or a forbidden table would pass for a folder.
	 */
	rc = is_namespace(session, name, !table.forbidden,
			  table.forbidden ? &problem : err);
	if ((rc == 0 || rc == CATALOG_ASSUMED) && session->has_views) {
		int as_view = ask(&view, table.forbidden ? &problem : err);

		if (as_view > 0)
			*out = CATALOG_VIEW;
		if (as_view && !(rc && view.forbidden))
			rc = as_view;
	}
	if (rc > 0)
		return rc == CATALOG_ASSUMED ? rc : 0;
	if (table.forbidden)
		return as_table;
	return rc ? rc : identifier_absent(name, err);
}
