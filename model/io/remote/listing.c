#include "model/io/remote/listing.h"

#include "model/io/location.h"

struct listing {
	const struct remote_storage *storage;
	const struct storage_query *query;
	struct store *store;
	struct buffer location; /* the folder, a '/', and the query's prefix */
	struct span folder;	/* its key with the '/'; empty for a bucket */
	struct store_request page; /* the next to ask for */
	struct map tokens;	   /* those seen */
};

static void listing_release(struct listing *listing)
{
	buffer_release(&listing->location);
	map_release(&listing->tokens);
}

static int get_page(struct listing *listing, struct store_page *page,
		    struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	const char *location = listing->location.data;
	const struct remote_request request = { .location = location,
						.page = &listing->page };

	TRY(remote_send(listing->storage, &request, &reply, err));
	return listing->store->kind->parse_page(page, buffer_span(&reply.body),
						err);
}

static int visit(const struct listing *listing, struct storage_entry entry,
		 struct error *err)
{
	const struct storage_query *query = listing->query;
	bool is_marker;

	if (memchr(entry.name.data, '\0', entry.name.len))
		return 0; /* no location can name it */
	if (!span_skip(&entry.name, listing->folder) ||
	    !span_starts(entry.name, span_of(query->prefix)))
		return error_damaged(err,
				     "the server ignored the prefix to list");
	/* Some tools stand an empty object in for each folder. */
	is_marker = span_ends(entry.name, SPAN("/"));
	entry.name.len -= is_marker;
	entry.status.is_folder |= is_marker;
	if (!entry.name.len || (query->deep && entry.status.is_folder))
		return 0;
	if (!query->deep && memchr(entry.name.data, '/', entry.name.len))
		return error_damaged(err, "the server ignored the delimiter");
	return query->visit(query->context, &entry, err);
}

/* Gives 1 once the listing is over. */
static int list_page(struct listing *listing, struct error *err)
{
	SCOPED(store_page_release) struct store_page page = { 0 };
	size_t index;
	int rc = get_page(listing, &page, err);

	/* Only at need, as servers disagree on how to encode keys. */
	if (page.needs_encoding && !listing->page.encoded) {
		listing->page.encoded = true;
		return 0;
	}
	for (size_t i = 0; !rc && i < page.entries.count; i++)
		rc = visit(listing, page.entries.items[i], err);
	if (rc || !page.truncated)
		return rc < 0 ? rc : 1;
	if (page.next_token.len)
		rc = map_add(&listing->tokens, page.next_token, &index, err);
	if (rc == 0)
		return error_damaged(err, "the listing breaks off, with no new "
					  "token for the next page");
	TRY(rc);
	listing->page.token = listing->tokens.keys.items[index];
	return 0;
}

int remote_list(const struct remote_storage *storage,
		const struct storage_query *query, struct error *err)
{
	SCOPED(listing_release) struct listing listing = { storage, query };
	struct span prefix = span_of(query->prefix);
	struct location parts;
	int rc;

	TRY(store_set_find(storage->stores, query->folder, &listing.store,
			   err));
	buffer_puts(&listing.location, query->folder);
	if (!span_ends(span_of(query->folder), SPAN("/")))
		buffer_putc(&listing.location, '/');
	buffer_put(&listing.location, prefix);
	parts = location_split(span_of(buffer_text(&listing.location)));
	TRY(buffer_check(&listing.location, err));
	span_skip(&parts.path, SPAN("/"));
	listing.folder =
		(struct span){ parts.path.data, parts.path.len - prefix.len };
	listing.page = (struct store_request){ .bucket = parts.authority,
					       .key = parts.path,
					       .is_listing = true,
					       .deep = query->deep };
	do
		rc = list_page(&listing, err);
	while (rc == 0);
	return MIN(rc, 0);
}
