/*
 * Attributes, and the protocol for files whose size is unknown until they are
 * rendered. The top of sizes.c explains it.
 */
#pragma once

#include "fs/fuse/server.h"
#include "fs/tree/content.h"

/* For what never changes. */
#define FOREVER_SECONDS 86400.0
/* Bounds the harm if a reply and an invalidation cross. */
#define BRIEFLY_SECONDS 1.0

/* Fills `st` from what the kernel may be told. Gives how long that holds. */
double sizes_describe(const struct server *server, struct inode *inode,
		      struct stat *st);

/* Counts a lookup, and fills the reply to it. Renders nothing. */
MUST_CHECK int sizes_enter(struct server *server, struct node *node,
			   struct fuse_entry_param *entry, struct error *err);

/*
 * After the file's content has been opened. Leaves `told_size` unknown unless
 * reads may go through the page cache.
 */
MUST_CHECK int sizes_open(struct server *server, struct inode *inode,
			  struct content *content, struct error *err);

void serve_getattr(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi);
