#include "fs/fuse/folders.h"

#include "fs/fuse/sizes.h"
#include "fs/tree/listing.h"

/* "." and ".." take the first offsets. */
#define DOTS 2
/* As libfuse has it: programs skip an entry whose number is 0. */
#define UNKNOWN_INODE_NUMBER 0xffffffff

struct folder_handle {
	struct handle handle;
	struct listing listing;
	bool has_been_read;
};

/* One reply to readdir, as it fills. */
struct page {
	struct request *r;
	bool plus;
	struct buffer bytes, name;
	size_t size;
	VECTOR(fuse_ino_t) entered; /* lookups to take back if it is not sent */
};

void serve_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
	SCOPED(node_release) struct node *child = NULL;
	struct fuse_entry_param entry = { .entry_timeout = FOREVER_SECONDS };
	struct request r;
	int rc;

	request_begin(&r, req, parent);
	rc = node_lookup(r.inode->node, name, &child, &r.err);
	if (rc == 0)
		rc = sizes_enter(r.server, child, &entry, &r.err);
	/* Where no name can appear later, the kernel may remember absence. */
	if (rc < 0 && (rc != -ENOENT || r.inode->node->kind->changes))
		request_fail(&r, name, rc);
	else if (fuse_reply_entry(request_end(&r), &entry) < 0 && entry.ino)
		inodes_forget(&r.server->inodes,
			      server_inode(r.server, entry.ino), 1);
}

void serve_forget(fuse_req_t req, fuse_ino_t ino, uint64_t lookups)
{
	struct server *server = fuse_req_userdata(req);

	inodes_observe(&server->inodes);
	inodes_forget(&server->inodes, server_inode(server, ino), lookups);
	fuse_reply_none(req);
}

void serve_readlink(fuse_req_t req, fuse_ino_t ino)
{
	SCOPED(node_release) struct node *link = NULL;
	struct request r;

	request_begin(&r, req, ino);
	link = node_ref(r.inode->node);
	fuse_reply_readlink(request_end(&r), link->target);
}

static void destroy_handle(struct server *server, struct handle *handle)
{
	(void)server;
	listing_release(&((struct folder_handle *)handle)->listing);
	free(handle);
}

static int open_listing(struct folder_handle *folder, struct request *r)
{
	struct listing fresh = { 0 };
	int rc = listing_open(&fresh, r->inode->node, &r->err);

	listing_release(rc < 0 ? &fresh : &folder->listing);
	if (rc == 0)
		folder->listing = fresh;
	return rc;
}

void serve_opendir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
	struct folder_handle *folder = calloc(1, sizeof(*folder));
	struct request r;
	int rc;

	request_begin(&r, req, ino);
	rc = folder ? open_listing(folder, &r) : error_memory(&r.err);
	if (rc < 0) {
		free(folder);
		request_fail(&r, NULL, rc);
		return;
	}
	fi->cache_readdir = fi->keep_cache = !r.inode->node->kind->changes;
	folder->handle.destroy = destroy_handle;
	server_add_handle(r.server, &folder->handle, fi);
	if (fuse_reply_open(request_end(&r), fi) < 0)
		server_close_handle(r.server, &folder->handle);
}

/* Without attributes, an entry is as in plain readdir, and counts no lookup. */
static int describe(struct page *page, const char *name,
		    struct fuse_entry_param *entry)
{
	SCOPED(node_release) struct node *child = NULL;
	struct request *r = page->r;

	if (node_lookup(r->inode->node, name, &child, &r->err) < 0)
		return 0;
	entry->attr.st_ino = child->inode_number;
	if (!page->plus || child->is_fleeting)
		return 0;
	TRY(vector_add(&page->entered, &r->err, 0));
	TRY(sizes_enter(r->server, child, entry, &r->err));
	page->entered.items[page->entered.count - 1] = entry->ino;
	return 0;
}

/* Gives 0 if the page is full. */
static int add_entry(struct page *page, const struct listing *listing,
		     size_t offset)
{
	static const mode_t modes[] = { [NODE_FOLDER] = S_IFDIR,
					[NODE_FILE] = S_IFREG,
					[NODE_LINK] = S_IFLNK };
	const struct node *folder = page->r->inode->node;
	struct fuse_entry_param entry = { .attr.st_ino = UNKNOWN_INODE_NUMBER };
	enum node_type type = NODE_FOLDER;
	const char *name = offset ? ".." : ".";
	fuse_req_t req = page->r->req;
	char *at = page->bytes.data + page->bytes.len;
	size_t len;

	if (offset < DOTS) {
		entry.attr.st_ino =
			(offset && folder->parent ? folder->parent : folder)
				->inode_number;
	} else {
		int named = listing_get(listing, offset - DOTS, &page->name,
					&type, &page->r->err);

		if (named <= 0)
			return named < 0 ? named : 1;
		name = buffer_text(&page->name);
	}
	entry.attr.st_mode = modes[type];
	len = page->plus ? fuse_add_direntry_plus(req, NULL, 0, name, NULL, 0) :
			   fuse_add_direntry(req, NULL, 0, name, NULL, 0);
	if (len > page->size - page->bytes.len)
		return 0;
	if (offset >= DOTS && (page->plus || !listing->snapshots_of))
		TRY(describe(page, name, &entry));
	if (page->plus)
		fuse_add_direntry_plus(req, at, len, name, &entry,
				       (off_t)offset + 1);
	else
		fuse_add_direntry(req, at, len, name, &entry.attr,
				  (off_t)offset + 1);
	page->bytes.len += len;
	return 1;
}

static void serve_page(fuse_req_t req, fuse_ino_t ino, size_t size,
		       off_t offset, struct fuse_file_info *fi, bool plus)
{
	struct folder_handle *folder = (struct folder_handle *)fi->fh;
	struct request r;
	struct page page = { .r = &r, .plus = plus, .size = size };
	int rc = 1;

	request_begin(&r, req, ino);
	/* After rewinddir(), the folder is to be seen as it is now. */
	if (!offset && folder->has_been_read && open_listing(folder, &r) < 0)
		rc = -EIO;
	else if (!buffer_reserve(&page.bytes, size))
		rc = error_memory(&r.err);
	folder->has_been_read = true;
	for (size_t at = (size_t)offset;
	     rc > 0 && at < DOTS + listing_count(&folder->listing); at++)
		rc = add_entry(&page, &folder->listing, at);
	if (rc < 0)
		request_fail(&r, NULL, rc);
	else
		rc = fuse_reply_buf(request_end(&r), page.bytes.data,
				    page.bytes.len);
	for (size_t i = 0; rc < 0 && i < page.entered.count; i++)
		if (page.entered.items[i])
			inodes_forget(
				&r.server->inodes,
				server_inode(r.server, page.entered.items[i]),
				1);
	vector_release(&page.entered);
	buffer_release(&page.bytes);
	buffer_release(&page.name);
}

void serve_readdir(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset,
		   struct fuse_file_info *fi)
{
	serve_page(req, ino, size, offset, fi, false);
}

void serve_readdirplus(fuse_req_t req, fuse_ino_t ino, size_t size,
		       off_t offset, struct fuse_file_info *fi)
{
	serve_page(req, ino, size, offset, fi, true);
}
