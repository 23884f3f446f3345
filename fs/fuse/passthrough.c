#include "fs/fuse/passthrough.h"

#include <unistd.h>

#include "model/base/stats.h"

#ifdef FUSE_CAP_PASSTHROUGH

void passthrough_negotiate(struct server *server,
			   struct fuse_conn_info *connection)
{
	server->passthrough =
		geteuid() == 0 && (connection->capable & FUSE_CAP_PASSTHROUGH);
	if (!server->passthrough)
		return;
	connection->want |= FUSE_CAP_PASSTHROUGH;
	connection->max_backing_stack_depth = FUSE_BACKING_STACKED_OVER;
}

/* All opens of an inode must share one backing file, or all have none. */
bool passthrough_open(struct request *r, int fd, struct fuse_file_info *fi)
{
	struct inode *inode = r->inode;
	bool backed;

	if (fd < 0)
		return false;
	pthread_mutex_lock(&r->server->inodes.lock);
	if (!inode->backed_opens && !inode->cached_opens &&
	    r->server->passthrough) {
		inode->backing_id = fuse_passthrough_open(r->req, fd);
		r->server->passthrough = inode->backing_id > 0;
	}
	backed = inode->backing_id > 0;
	if (backed) {
		fi->backing_id = inode->backing_id;
		stats_add(COUNT_PASSTHROUGH_OPENS, 1);
	}
	++*(backed ? &inode->backed_opens : &inode->cached_opens);
	pthread_mutex_unlock(&r->server->inodes.lock);
	return backed;
}

void passthrough_close(struct request *r, int fd, bool backed)
{
	struct inode *inode = r->inode;

	if (fd < 0)
		return;
	pthread_mutex_lock(&r->server->inodes.lock);
	if (!backed) {
		inode->cached_opens--;
	} else if (--inode->backed_opens == 0) {
		fuse_passthrough_close(r->req, inode->backing_id);
		inode->backing_id = 0;
	}
	pthread_mutex_unlock(&r->server->inodes.lock);
}

#else

void passthrough_negotiate(struct server *server,
			   struct fuse_conn_info *connection)
{
	(void)server, (void)connection;
}

bool passthrough_open(struct request *r, int fd, struct fuse_file_info *fi)
{
	(void)r, (void)fd, (void)fi;
	return false;
}

void passthrough_close(struct request *r, int fd, bool backed)
{
	(void)r, (void)fd, (void)backed;
}

#endif
