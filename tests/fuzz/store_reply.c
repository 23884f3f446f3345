/*
 * The input is a reply from each store in turn, and from a server for tokens or
 * signatures. Its first line is also a location's authority, and the rest the
 * JSON of a catalog's settings for that store. Nothing is sent.
 */
#include "model/catalog/rest/signer.h"
#include "model/io/http/json.h"
#include "model/io/http/token.h"
#include "model/io/http/url.h"
#include "model/io/remote/store_set.h"
#include "tests/fuzz/fuzz.h"

static void attempt_release(struct store_attempt *attempt)
{
	properties_release(&attempt->grant);
	http_request_release(&attempt->http);
}

static void parse(struct store *store, const struct store_attempt *attempt,
		  struct span bytes)
{
	SCOPED(http_reply_release) struct http_reply reply = { HTTP_FORBIDDEN };
	SCOPED(store_page_release) struct store_page page = { 0 };
	struct store_problem problem = { 0 };
	struct error err;

	if (store->kind->parse_page(&page, bytes, &err) == 0)
		for (size_t i = 0; i < page.entries.count; i++)
			if (!page.entries.items[i].name.len)
				abort();
	buffer_put(&reply.body, bytes);
	store->kind->parse_problem(store, attempt, &reply, &problem, &err);
	buffer_release(&problem.words);
}

static int compose(struct store *store, struct store_attempt *attempt,
		   struct span settings, struct error *err)
{
	const struct store_kind *kind = store->kind;

	if (!kind->is_bucket(attempt->request->bucket))
		return 0;
	TRY(http_json_object(&settings, settings, err));
	TRY(vendor_merge_settings(&attempt->grant, settings, err));
	vendor_expiry_ms(settings);
	TRY(kind->address(store, attempt, err));
	if (!url_origin(buffer_span(&attempt->http.url)).len)
		abort();
	return kind->authorise(store, attempt,
			       kind->has_keys(attempt, &attempt->grant) ?
				       &attempt->grant :
				       NULL,
			       err);
}

static void try_store(struct store_set *set, const char *location,
		      struct span bytes)
{
	struct span settings = bytes;
	const struct store_request request = {
		.bucket = span_split(&settings, '\n'),
		.key = SPAN("a b/c"),
		.is_listing = bytes.len % 2,
	};
	SCOPED(attempt_release)
	struct store_attempt attempt = { .request = &request, .region = "r" };
	struct store *store;
	struct error err;

	if (store_set_find(set, location, &store, &err) < 0)
		abort();
	parse(store, &attempt, bytes);
	compose(store, &attempt, settings, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const locations[] = { "s3://b", "gs://b", "az://b" };
	static struct store_set *set;
	SCOPED(http_request_release) struct http_request request = { 0 };
	SCOPED(lease_terms_release) struct lease_terms terms = { 0 };
	const struct span bytes = { (const char *)data, size };
	struct error err;

	if (!set && store_set_new(&set, &(struct environment){ 0 },
				  &(struct properties){ 0 }, true, &err) < 0)
		abort();
	for (size_t i = 0; i < COUNT_OF(locations); i++)
		try_store(set, locations[i], bytes);
	if (token_parse(&terms, bytes, 0, &err) == 0 &&
	    !properties_get(&terms.values, TOKEN_SETTING))
		abort();
	if (rest_apply_signature(&request, bytes, &err) == 0 &&
	    !url_origin(buffer_span(&request.url)).len)
		abort();
	return 0;
}
