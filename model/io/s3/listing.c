#include "model/io/s3/listing.h"

#include "model/base/escape.h"
#include "model/io/location.h"
#include "model/io/s3/reply.h"

struct listing {
	const struct s3_storage *s3;
	const struct storage_query *query;
	struct buffer location; /* the folder, with one '/' at its end */
	struct span folder;	/* its key, likewise; empty for a bucket */
	struct map tokens;	/* those seen, the last being the next to use */
};

static void listing_release(struct listing *listing)
{
	buffer_release(&listing->location);
	map_release(&listing->tokens);
}

/* Keys are asked for as they are: servers disagree on how to encode them. */
static void put_query(struct buffer *out, const struct listing *listing)
{
	size_t pages = listing->tokens.keys.count;

	if (pages) {
		buffer_puts(out, "continuation-token=");
		escape_url(out, listing->tokens.keys.items[pages - 1], "");
		buffer_putc(out, '&');
	}
	if (!listing->query->deep)
		buffer_puts(out, "delimiter=%2F&");
	buffer_puts(out, "list-type=2&prefix=");
	escape_url(out, listing->folder, "");
	escape_url(out, span_of(listing->query->prefix), "");
}

static int get_page(struct listing *listing, struct s3_document *page,
		    struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(buffer_release) struct buffer query = { 0 };
	struct s3_request request = { listing->location.data };

	put_query(&query, listing);
	request.query = buffer_text(&query);
	TRY(buffer_check(&query, err));
	TRY(s3_send(listing->s3, &request, &reply, err));
	TRY(s3_document_parse(page, buffer_span(&reply.body), err));
	return page->is_listing ?
		       0 :
		       error_damaged(err, "the reply is not a listing; is "
					  "s3.endpoint an S3 server?");
}

static int visit(const struct listing *listing, struct storage_entry entry,
		 struct error *err)
{
	const struct storage_query *query = listing->query;
	bool is_marker;

	if (!span_skip(&entry.name, listing->folder) ||
	    !span_starts(entry.name, span_of(query->prefix)))
		return error_damaged(err,
				     "the server ignored the prefix to list");
	/* Some tools stand an empty object in for each folder. */
	is_marker = span_ends(entry.name, SPAN("/"));
	entry.name.len -= is_marker;
	entry.status.is_folder |= is_marker;
	if (!entry.name.len || (query->deep && is_marker))
		return 0;
	if (!query->deep && memchr(entry.name.data, '/', entry.name.len))
		return error_damaged(err, "the server ignored the delimiter");
	return query->visit(query->context, &entry, err);
}

/* Gives 1 once the listing is over. */
static int list_page(struct listing *listing, struct error *err)
{
	SCOPED(s3_document_release) struct s3_document page = { 0 };
	size_t index;
	int rc = 0;

	TRY(get_page(listing, &page, err));
	for (size_t i = 0; !rc && i < page.entries.count; i++)
		rc = visit(listing, page.entries.items[i], err);
	if (rc || !page.truncated)
		return rc < 0 ? rc : 1;
	if (page.next_token.len)
		rc = map_add(&listing->tokens, page.next_token, &index, err);
	if (rc == 0)
		return error_damaged(err, "the listing breaks off, with no new "
					  "token for the next page");
	return MIN(rc, 0);
}

int s3_list(const struct s3_storage *s3, const struct storage_query *query,
	    struct error *err)
{
	SCOPED(listing_release) struct listing listing = { s3, query };
	const char *location;
	int rc;

	buffer_puts(&listing.location, query->folder);
	if (!span_ends(span_of(query->folder), SPAN("/")))
		buffer_putc(&listing.location, '/');
	location = buffer_text(&listing.location);
	TRY(buffer_check(&listing.location, err));
	listing.folder = location_split(span_of(location)).path;
	span_skip(&listing.folder, SPAN("/"));
	do
		rc = list_page(&listing, err);
	while (rc == 0);
	return MIN(rc, 0);
}
