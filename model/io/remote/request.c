#include "model/io/remote/request.h"

#include "model/io/http/setting.h"
#include "model/io/http/url.h"
#include "model/io/location.h"

#define LISTING_MAX_BYTES (64 * MIB)

enum signer {
	SIGNED_BY_USER,
	SIGNED_BY_VENDOR,
	SIGNED_REMOTELY,
	UNSIGNED_AS_ASKED,
	UNSIGNED_FOR_LACK,
	UNSIGNED_FOR_STRANGER /* the vendor chose the endpoint */
};

/* What lasts from one attempt to the next. */
struct call {
	const struct remote_storage *storage;
	const struct remote_request *request;
	struct store *store;
	struct store_request subject;
	struct lease_ticket user_ticket;
	struct lease_ticket vendor_ticket;
	bool renewed;
	bool moved;
};

struct attempt {
	struct store_attempt sent;
	struct vendor *vendor;
	struct properties user_keys;
	enum signer signer;
};

static void attempt_release(struct attempt *attempt)
{
	properties_release(&attempt->sent.grant);
	http_request_release(&attempt->sent.http);
	vendor_unref(attempt->vendor);
	properties_release(&attempt->user_keys);
}

/* A table may be known by several names, of which some are out of date. */
static int get_grant(struct call *call, struct attempt *attempt,
		     struct error *err)
{
	const struct remote_storage *storage = call->storage;
	uint64_t serial = UINT64_MAX;
	int rc = error_set(err, -EACCES, "the catalog no longer has the table");

	while (rc == -EACCES) {
		vendor_unref(attempt->vendor);
		attempt->vendor = vendor_offers_next(&storage->stores->offers,
						     storage->table, &serial);
		if (!attempt->vendor)
			break;
		rc = attempt->vendor->ops->grant(
			attempt->vendor, call->request->location,
			&call->vendor_ticket, &attempt->sent.grant, err);
	}
	return rc;
}

static int choose_signer(struct call *call, struct attempt *attempt,
			 struct error *err)
{
	struct store *store = call->store;

	if (store->kind->has_keys(&attempt->sent, &attempt->sent.grant)) {
		attempt->signer = SIGNED_BY_VENDOR;
	} else if (attempt->vendor && store->kind->wants_signer &&
		   store->kind->wants_signer(store, &attempt->sent)) {
		attempt->signer = SIGNED_REMOTELY;
	} else if (!attempt->sent.at_home) {
		attempt->signer = UNSIGNED_FOR_STRANGER;
	} else if (!store->login) {
		attempt->signer = UNSIGNED_AS_ASKED;
	} else {
		TRY(lease_get(store->login, &call->user_ticket,
			      &attempt->user_keys, err));
		attempt->signer = store->kind->has_keys(&attempt->sent,
							&attempt->user_keys) ?
					  SIGNED_BY_USER :
					  UNSIGNED_FOR_LACK;
	}
	return 0;
}

static const struct properties *keys_of(const struct attempt *attempt)
{
	if (attempt->signer == SIGNED_BY_USER)
		return &attempt->user_keys;
	return attempt->signer == SIGNED_BY_VENDOR ? &attempt->sent.grant :
						     NULL;
}

static int add_range(const struct call *call, struct attempt *attempt,
		     struct error *err)
{
	const struct remote_request *request = call->request;

	return request->prepare ? request->prepare(request->context,
						   &attempt->sent.http, err) :
				  0;
}

static int compose(struct call *call, struct attempt *attempt,
		   struct error *err)
{
	struct store_attempt *sent = &attempt->sent;
	struct store *store = call->store;

	sent->request = &call->subject;
	sent->http.limit = LISTING_MAX_BYTES;
	if (call->storage->base)
		TRY(get_grant(call, attempt, err));
	TRY(store->kind->address(store, sent, err));
	TRY(choose_signer(call, attempt, err));
	if (attempt->signer != SIGNED_REMOTELY) {
		TRY(add_range(call, attempt, err));
		return store->kind->authorise(store, sent, keys_of(attempt),
					      err);
	}
	/* The range comes last, so that one signature serves for all. */
	TRY(store->kind->authorise(store, sent, NULL, err));
	TRY(attempt->vendor->ops->sign(attempt->vendor, sent, call->renewed,
				       err));
	return add_range(call, attempt, err);
}

static int advise_endpoint(const char *setting,
			   const struct store_attempt *sent, struct error *err)
{
	struct span endpoint = span_of(setting_get(&sent->grant, setting));

	if (!endpoint.len)
		endpoint = url_origin(buffer_span(&sent->http.url));
	return error_set(
		err, -EACCES,
		"%s (the catalog chose this endpoint and gave no keys; "
		"yours go there only if your %s names it too: -o %s=%.*s)",
		err->message, setting, setting, SPAN_ARG(endpoint));
}

static int advise(const struct store_kind *kind, const struct attempt *attempt,
		  struct error *err)
{
	switch (attempt->signer) {
	case SIGNED_BY_VENDOR:
		return error_set(err, -EACCES,
				 "%s (with the keys that the catalog gave)",
				 err->message);
	case SIGNED_REMOTELY:
		return error_set(err, -EACCES,
				 "%s (the catalog gave no keys, and offers to "
				 "sign each request)",
				 err->message);
	case UNSIGNED_FOR_STRANGER:
		return advise_endpoint(kind->endpoint_setting, &attempt->sent,
				       err);
	case UNSIGNED_FOR_LACK:
		return error_set(err, -EACCES, "%s (no keys were found in %s)",
				 err->message, kind->where_keys_are);
	default:
		return -EACCES;
	}
}

/* Keys may lapse unannounced, so one refusal earns a second try. */
static int refused(struct call *call, const struct attempt *attempt,
		   struct error *err)
{
	if (call->renewed || attempt->signer == UNSIGNED_AS_ASKED ||
	    attempt->signer == UNSIGNED_FOR_STRANGER)
		return advise(call->store->kind, attempt, err);
	call->renewed = true;
	if (attempt->signer == SIGNED_BY_VENDOR ||
	    attempt->signer == SIGNED_REMOTELY)
		call->vendor_ticket.refused = true;
	else
		call->user_ticket.refused = true;
	return -ERESTART;
}

static void problem_release(struct store_problem *problem)
{
	buffer_release(&problem->words);
}

static int judge(struct call *call, const struct attempt *attempt,
		 const struct http_reply *reply, struct error *err)
{
	SCOPED(problem_release) struct store_problem problem = { 0 };
	int rc;

	TRY(call->store->kind->parse_problem(call->store, &attempt->sent, reply,
					     &problem, err));
	TRY(buffer_check(&problem.words, err));
	if (problem.moved && !call->moved) {
		call->moved = true;
		return -ERESTART;
	}
	rc = http_failure(&attempt->sent.http, reply,
			  buffer_span(&problem.words), err);
	if (problem.rc && rc != -ENOMEM)
		rc = problem.rc;
	if (!problem.advice && attempt->signer == SIGNED_BY_USER)
		problem.advice = problem.own_advice;
	if (problem.advice)
		error_format(err, "%s; %s", err->message, problem.advice);
	/* Some stores for tables list to nobody, whatever the keys. */
	if (call->subject.is_listing &&
	    (reply->status == HTTP_METHOD_NOT_ALLOWED ||
	     reply->status == HTTP_NOT_IMPLEMENTED))
		return -EACCES;
	if (rc == -ENODATA || (rc == -EIO && !call->subject.is_listing &&
			       http_says_absent(reply, problem.words.len)))
		return error_set(err, -ENODATA, "missing from storage (%s)",
				 err->message);
	return rc == -EACCES ? refused(call, attempt, err) : rc;
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	SCOPED(attempt_release) struct attempt attempt = { 0 };
	struct call *call = context;
	int rc = compose(call, &attempt, err);

	/* A signer's address lapses too, and comes anew with the table. */
	if (rc == -EACCES && attempt.signer == SIGNED_REMOTELY)
		return refused(call, &attempt, err);
	TRY(rc);
	TRY(http_send(call->store->http, &attempt.sent.http, reply, err));
	if (http_succeeded(reply) ||
	    reply->status == HTTP_RANGE_NOT_SATISFIABLE)
		return 0;
	return judge(call, &attempt, reply, err);
}

int remote_send(const struct remote_storage *storage,
		const struct remote_request *request, struct http_reply *reply,
		struct error *err)
{
	struct location parts = location_split(span_of(request->location));
	struct call call = { storage, request };

	TRY(store_set_find(storage->stores, request->location, &call.store,
			   err));
	/* Without a key, the reply would be the bucket's listing. */
	if (!request->page && parts.path.len < 2)
		return error_set(err, -ENODATA,
				 "names a bucket, not an object");
	call.subject = request->page ? *request->page :
				       (struct store_request){
					       .bucket = parts.authority,
					       .key = span_after(parts.path, 1),
				       };
	return http_persist(call.store->http, try_once, &call, reply, err);
}
