#include "fs/fuse/parallel_lookups.h"

#if FUSE_VERSION < FUSE_MAKE_VERSION(3, 17)

#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

/*
 * This libfuse accepts FUSE_CAP_PARALLEL_DIROPS but never tells the kernel, so
 * the flag is added to its first reply, the one to INIT, on the way out.
 */
static ssize_t send_reply(int fd, struct iovec *pieces, int count, void *server)
{
	static atomic_flag has_replied = ATOMIC_FLAG_INIT;

	(void)server;
	if (!atomic_flag_test_and_set(&has_replied) && count == 2 &&
	    pieces[1].iov_len == sizeof(struct fuse_init_out))
		((struct fuse_init_out *)pieces[1].iov_base)->flags |=
			FUSE_PARALLEL_DIROPS;
	return writev(fd, pieces, count);
}

static ssize_t receive(int fd, void *bytes, size_t size, void *server)
{
	(void)server;
	return read(fd, bytes, size);
}

void parallel_lookups_enable(struct fuse_session *session)
{
	static const struct fuse_custom_io io = { .writev = send_reply,
						  .read = receive };

	/* Without it, lookups are merely served one at a time. */
	(void)fuse_session_custom_io(session, &io, fuse_session_fd(session));
}

#else

void parallel_lookups_enable(struct fuse_session *session)
{
	(void)session;
}

#endif
