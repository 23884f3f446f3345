/* What the parts of the FUSE layer share. */
#pragma once

#define FUSE_USE_VERSION 312
#include <fuse_lowlevel.h>

#include "fs/fuse/inodes.h"
#include "fs/options.h"
#include "model/base/cancel.h"

struct server;

/* An open file or folder. Those still open at the end are closed by us. */
struct handle {
	struct handle *next, **link;
	void (*destroy)(struct server *server, struct handle *handle);
};

struct server {
	struct tree *tree;
	const struct options *options;
	struct fuse_session *session;
	struct inodes inodes;
	atomic_bool passthrough; /* the kernel offers it, and has not refused */
	bool cannot_prune;	 /* the kernel is too old; housekeeping's own */

	pthread_mutex_t lock; /* guards `handles` */
	struct handle *handles;
};

/* One request, which its caller can interrupt while it runs. */
struct request {
	struct cancel token;
	fuse_req_t req;
	struct server *server;
	struct inode *inode;
	pid_t caller;
	struct error err;
};

void request_begin(struct request *r, fuse_req_t req, fuse_ino_t ino);

/* Must come before the reply, which frees the request. Gives `r->req`. */
fuse_req_t request_end(struct request *r);

/*
 * Logs the failure, which concerns `name` in the inode if given, and replies.
 */
void request_fail(struct request *r, const char *name, int rc);

static inline fuse_ino_t server_number(const struct server *server,
				       const struct inode *inode)
{
	return inode == server->inodes.root ? FUSE_ROOT_ID : (uintptr_t)inode;
}

static inline struct inode *server_inode(const struct server *server,
					 fuse_ino_t ino)
{
	return ino == FUSE_ROOT_ID ? server->inodes.root : (struct inode *)ino;
}

void server_add_handle(struct server *server, struct handle *handle,
		       struct fuse_file_info *fi);

void server_close_handle(struct server *server, struct handle *handle);
