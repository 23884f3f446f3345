#include "model/catalog/rest/listing.h"

#include "model/base/escape.h"
#include "model/catalog/pages.h"
#include "model/catalog/rest/reply.h"

static void put_parent(struct buffer *out, const struct rest_listing *listing)
{
	struct span separator = buffer_span(&listing->session->plain_separator);

	for (size_t i = 0; i < listing->parent.count; i++) {
		if (i)
			escape_url(out, separator, "");
		else
			buffer_puts(out, "&parent=");
		escape_url(out, span_of(listing->parent.levels[i]), "");
	}
}

static int put_route(struct buffer *out, const struct rest_listing *listing,
		     struct span token, struct error *err)
{
	if (listing->kind != CATALOG_NAMESPACE) {
		TRY(rest_route(out, listing->session, listing->parent,
			       CATALOG_NAMESPACE, err));
		buffer_putc(out, '/');
	}
	buffer_printf(out, "%s?pageToken=", rest_collection(listing->kind));
	escape_url(out, token, "");
	if (listing->kind == CATALOG_NAMESPACE)
		put_parent(out, listing);
	return buffer_check(out, err);
}

static int get_page(void *context, struct buffer *token, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer route = { 0 };
	struct rest_listing *listing = context;
	bool is_first = !token->len;
	int rc;

	TRY(put_route(&route, listing, buffer_span(token), err));
	rc = rest_send(listing->session,
		       &(struct rest_request){ .route = buffer_text(&route) },
		       &reply, err);
	if (is_first)
		listing->status = reply.status;
	TRY(rc);
	token->len = 0;
	return rest_parse_page(listing->names, token, listing->kind,
			       listing->parent, buffer_span(&reply.body), err);
}

int rest_list(struct rest_listing *listing, struct error *err)
{
	int rc = pages_follow(get_page, listing, err);
	/* Catalogs without nesting call the very question a bad one. */
	bool flat = listing->kind == CATALOG_NAMESPACE && rc == -EIO &&
		    listing->status == HTTP_BAD_REQUEST;

	if (listing->parent.count && (rc == -ENOENT || flat))
		return 0;
	listing->refused =
		(rc == -EACCES && listing->status == HTTP_FORBIDDEN) ||
		(rc == -EIO && rest_is_unsupported(listing->status));
	if (rc == -ENOENT)
		rc = -EIO;
	TRY(error_wrap(err, rc, "catalog: listing %s",
		       rest_collection(listing->kind)));
	return 1;
}
