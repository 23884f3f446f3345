#include "fs/fuse/mount.h"

#include <dirent.h>
#include <limits.h>
#include <sys/vfs.h>

#include "fs/fuse/files.h"
#include "fs/fuse/folders.h"
#include "fs/fuse/housekeeping.h"
#include "fs/fuse/parallel_lookups.h"
#include "fs/fuse/passthrough.h"
#include "fs/fuse/sizes.h"

static int unusable(const char *path, struct error *err)
{
	const char *advice =
		errno == ENOENT ?
			"; create it with mkdir" :
		errno == ENOTCONN ?
			"; a dead mount is there: run fusermount3 -u on it" :
			"";

	return error_set(err, -EIO, "the mountpoint %s: %s%s", path,
			 strerror(errno), advice);
}

int mount_check_point(struct options *options, struct error *err)
{
	const char *path = options->paths.items[0];
	const struct dirent *item;
	char real[PATH_MAX];
	DIR *folder = realpath(path, real) ? opendir(real) : NULL;
	bool empty = true;

	if (!folder)
		return unusable(path, err);
	while (empty && (item = readdir(folder)))
		empty = !strcmp(item->d_name, ".") ||
			!strcmp(item->d_name, "..");
	closedir(folder);
	if (!empty && !options->nonempty)
		return error_set(err, -EBUSY,
				 "the mountpoint %s is busy: it is mounted "
				 "already or not empty; unmount it with "
				 "fusermount3 -u, or choose an empty folder",
				 path);
	options->env.mountpoint =
		arena_copy(&options->env.arena, span_of(real));
	return options->env.mountpoint ? 0 : error_memory(err);
}

static void serve_init(void *context, struct fuse_conn_info *connection)
{
	struct server *server = context;

	connection->want |= connection->capable & (FUSE_CAP_CACHE_SYMLINKS |
						   FUSE_CAP_PARALLEL_DIROPS);
	/*
	 * What a file holds never changes, so the kernel need not ask before
	 * each read. And a direct read split into parts would arrive in any
	 * order.
	 */
	connection->want &=
		~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ASYNC_DIO |
			    FUSE_CAP_SPLICE_READ);
	connection->max_read = server->options->max_read;
	connection->max_background = 128;
	passthrough_negotiate(server, connection);
}

/* Extended attributes are left out on purpose: ENOSYS is asked only once. */
static const struct fuse_lowlevel_ops operations = {
	.init = serve_init,
	.lookup = serve_lookup,
	.forget = serve_forget,
	.getattr = serve_getattr,
	.readlink = serve_readlink,
	.open = serve_open,
	.read = serve_read,
	.release = serve_release,
	.opendir = serve_opendir,
	.readdir = serve_readdir,
	.readdirplus = serve_readdirplus,
	.releasedir = serve_release,
};

static int new_session(struct server *server, struct error *err)
{
	SCOPED(fuse_opt_free_args)
	struct fuse_args args = FUSE_ARGS_INIT(0, NULL);
	SCOPED(buffer_release) struct buffer name = { 0 };
	SCOPED(string_release) char *list = NULL;
	const struct options *options = server->options;
	int failed;

	buffer_puts(&name, "fsname=");
	catalog_put_source(&name, options->source);
	failed = name.failed ||
		 fuse_opt_add_opt(&list, "ro,nosuid,nodev,subtype=icebergfs") ||
		 fuse_opt_add_opt_escaped(&list, buffer_text(&name));
	for (size_t i = 0; !failed && i < options->fuse_options.count; i++)
		failed = fuse_opt_add_opt_escaped(
			&list, options->fuse_options.items[i]);
	if (failed || fuse_opt_add_arg(&args, "icebergfs") ||
	    fuse_opt_add_arg(&args, "-o") || fuse_opt_add_arg(&args, list))
		return error_memory(err);
	server->session = fuse_session_new(&args, &operations,
					   sizeof(operations), server);
	return server->session ?
		       0 :
		       error_set(err, -EINVAL, "libfuse refuses the options");
}

static int run_loop(struct server *server, void (*mounted)(void),
		    struct error *err)
{
	struct fuse_loop_config *config = fuse_loop_cfg_create();
	int rc = config ? housekeeping_start(server, err) : error_memory(err);

	if (rc == 0) {
		fuse_loop_cfg_set_max_threads(config,
					      server->options->max_threads);
		fuse_loop_cfg_set_idle_threads(
			config, MIN(server->options->max_idle_threads,
				    server->options->max_threads));
		fuse_loop_cfg_set_clone_fd(config, server->options->clone_fd);
		parallel_lookups_enable(server->session);
		mounted();
		if (fuse_session_loop_mt(server->session, config) < 0)
			rc = error_set(err, -EIO,
				       "the connection to the kernel failed");
		housekeeping_stop();
	}
	fuse_loop_cfg_destroy(config);
	return rc;
}

int mount_serve(struct tree *tree, const struct options *options,
		void (*mounted)(void), struct error *err)
{
	struct server server = { .tree = tree,
				 .options = options,
				 .lock = PTHREAD_MUTEX_INITIALIZER };
	int rc = inodes_init(&server.inodes, tree->root, err);

	housekeeping_prepare();
	if (rc == 0)
		rc = new_session(&server, err);
	if (rc == 0 &&
	    fuse_session_mount(server.session, options->env.mountpoint) < 0)
		rc = error_set(err, -EIO,
			       "cannot mount on %s; check that fuse3 is "
			       "installed, and that you may write to that "
			       "folder and to /dev/fuse",
			       options->env.mountpoint);
	if (rc == 0) {
		rc = run_loop(&server, mounted, err);
		fuse_session_unmount(server.session);
	}
	inodes_observe(&server.inodes);
	while (server.handles)
		server_close_handle(&server, server.handles);
	if (server.session)
		fuse_session_destroy(server.session);
	inodes_release(&server.inodes);
	return rc;
}
