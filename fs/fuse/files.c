#include "fs/fuse/files.h"

#include <fcntl.h>

#include "fs/fuse/passthrough.h"
#include "fs/fuse/sizes.h"
#include "fs/tree/content.h"
#include "model/base/refcount.h"

struct open_file {
	struct handle handle;
	/* A read holds one: release can follow its reply before it returns. */
	atomic_uint refs;
	/* Counts as a lookup, as forget may outrun release. */
	struct inode *inode;
	struct content *content;
	bool direct; /* opened while its size was unknown */
	bool backed;
};

static void drop_handle(struct server *server, struct handle *handle)
{
	struct open_file *file = (struct open_file *)handle;

	if (!refcount_drop(&file->refs))
		return;
	content_close(file->content);
	inodes_forget(&server->inodes, file->inode, 1);
	free(file);
}

static int open_content(struct request *r, struct open_file *file,
			struct fuse_file_info *fi)
{
	TRY(content_open(&file->content, r->inode->node, &r->err));
	TRY(sizes_open(r->server, r->inode, file->content, &r->err));
	file->direct = r->inode->told_size == SIZE_UNKNOWN;
	file->backed = passthrough_open(r, file->content->fd, fi);
	fi->direct_io = file->direct;
	fi->keep_cache = !file->direct && !file->backed;
	fi->noflush = true;
	return 0;
}

void serve_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
	struct open_file *file;
	struct request r;
	int rc;

	if ((fi->flags & O_ACCMODE) != O_RDONLY) { /* after a remount as rw */
		fuse_reply_err(req, EROFS);
		return;
	}
	request_begin(&r, req, ino);
	file = calloc(1, sizeof(*file));
	if (file)
		file->refs = 1;
	rc = file ? inodes_intern(&r.server->inodes, r.inode->node,
				  &file->inode, &r.err) :
		    error_memory(&r.err);
	if (rc == 0)
		rc = open_content(&r, file, fi);
	if (rc < 0) {
		if (file)
			drop_handle(r.server, &file->handle);
		request_fail(&r, NULL, rc);
		return;
	}
	file->handle.destroy = drop_handle;
	server_add_handle(r.server, &file->handle, fi);
	if (fuse_reply_open(request_end(&r), fi) < 0)
		server_close_handle(r.server, &file->handle);
}

static int reply(void *request, const struct iovec *pieces, int count,
		 struct error *err)
{
	(void)err;
	fuse_reply_iov(request_end(request), pieces, count);
	return 0;
}

void serve_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset,
		struct fuse_file_info *fi)
{
	struct open_file *file = (struct open_file *)fi->fh;
	struct request r;
	int rc;

	request_begin(&r, req, ino);
	/*
	 * A read for the page cache, which has no lock owner, would end at the
	 * placeholder. Refused, sendfile()'s callers fall back to read().
	 */
	if (file->direct && !fi->lock_owner && !node_grows(r.inode->node) &&
	    r.inode->told_size == SIZE_UNKNOWN) {
		fuse_reply_err(request_end(&r), EIO);
		return;
	}
	refcount_take(&file->refs);
	rc = file->content->read(file->content, (uint64_t)offset, size,
				 &(struct content_sink){ reply, &r }, &r.err);
	if (rc < 0)
		request_fail(&r, NULL, rc);
	drop_handle(r.server, &file->handle);
}

void serve_release(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
	struct handle *handle = (struct handle *)fi->fh;
	struct request r;

	request_begin(&r, req, ino);
	if (handle->destroy == drop_handle)
		passthrough_close(&r, ((struct open_file *)handle)->content->fd,
				  ((struct open_file *)handle)->backed);
	server_close_handle(r.server, handle);
	fuse_reply_err(request_end(&r), 0);
}
