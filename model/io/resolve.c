#include "model/io/resolve.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/io/location.h"

#define MAX_LINKS 40

int resolve_errno(struct error *err)
{
	int code = errno;
	char text[128];

	if (code == ENOENT || code == ENOTDIR)
		return error_set(
			err, -ENODATA,
			"missing from storage (no such file or directory)");
	return error_set(err, code == EACCES ? -EACCES : -EIO, "%s",
			 strerror_r(code, text, sizeof(text)));
}

static int fail(int code, struct error *err)
{
	errno = code;
	return resolve_errno(err);
}

/* Puts the target of the link at `link` in front of the steps still to take. */
static int follow(const char *link, struct span *rest, char *pending,
		  struct error *err)
{
	char target[PATH_MAX];
	ssize_t got = readlink(link, target, sizeof(target));
	size_t len = (size_t)got;

	if (got < 0)
		return resolve_errno(err);
	if (len + 1 + rest->len >= PATH_MAX)
		return fail(ENAMETOOLONG, err);
	memmove(pending + len + 1, rest->data, rest->len);
	memcpy(pending, target, len);
	pending[len] = '/';
	*rest = (struct span){ pending, len + 1 + rest->len };
	return 0;
}

static int walk(const struct environment *env, struct span rest,
		struct resolved *out, struct error *err)
{
	char pending[PATH_MAX];
	size_t len = strlen(out->path);
	bool stated = false;

	for (int links = 0; rest.len;) {
		struct span step = span_split(&rest, '/');

		if (!step.len || span_is(step, "."))
			continue;
		stated = false;
		if (span_is(step, "..")) {
			len = location_folder((struct span){ out->path, len })
				      .len;
			continue;
		}
		if (len + 1 + step.len >= PATH_MAX)
			return fail(ENAMETOOLONG, err);
		out->path[len] = '/';
		*(char *)mempcpy(out->path + len + 1, step.data, step.len) =
			'\0';
		if (env->mountpoint &&
		    location_within(span_of(out->path),
				    span_of(env->mountpoint), NULL))
			return error_set(err, -ELOOP,
					 "lies under our own mountpoint");
		if (lstat(out->path, &out->status) < 0)
			return resolve_errno(err);
		stated = !S_ISLNK(out->status.st_mode);
		if (stated) {
			len += 1 + step.len;
			continue;
		}
		if (++links > MAX_LINKS)
			return fail(ELOOP, err);
		TRY(follow(out->path, &rest, pending, err));
		if (pending[0] == '/')
			len = 0;
	}
	if (!len)
		out->path[len++] = '/';
	out->path[len] = '\0';
	return stated || lstat(out->path, &out->status) == 0 ?
		       0 :
		       resolve_errno(err);
}

static bool is_plain(const char *path)
{
	struct span name = location_name(span_of(path));

	return path[0] == '/' && strlen(path) < PATH_MAX &&
	       !strstr(path, "//") && !strstr(path, "/./") &&
	       !strstr(path, "/../") && name.len && !span_is(name, ".") &&
	       !span_is(name, "..");
}

/*
 * Nearly every path leads through no link, which the kernel can vouch for in
 * one call, where walk() makes one for each step. False leaves it to walk().
 */
static bool take_as_it_is(const struct environment *env, const char *path,
			  struct resolved *out)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_NO_SYMLINKS };
	bool found;
	int fd;

	if (!is_plain(path) ||
	    (env->mountpoint &&
	     location_within(span_of(path), span_of(env->mountpoint), NULL)))
		return false;
	fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	if (fd < 0)
		return false;
	found = fstat(fd, &out->status) == 0;
	close(fd);
	if (found)
		memcpy(out->path, path, strlen(path) + 1);
	return found;
}

int resolve_path(const struct environment *env, const char *path,
		 struct resolved *out, struct error *err)
{
	int rc;

	out->path[0] = '\0';
	if (path[0] != '/' && !getcwd(out->path, sizeof(out->path)))
		return resolve_errno(err);
	if (!strcmp(out->path, "/"))
		out->path[0] = '\0';
	rc = take_as_it_is(env, path, out) ? 0 :
					     walk(env, span_of(path), out, err);
	/*
	 * Even on failure: whether a forbidden file exists is no one's
	 * business.
	 */
	if (rc != -ELOOP)
		TRY(environment_permit(env, out->path, err));
	return rc;
}

int resolve_open(const struct resolved *resolved, int flags, struct error *err)
{
	struct open_how how = { .resolve = RESOLVE_NO_SYMLINKS };
	int fd;

	flags |= O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK;
	how.flags = (unsigned)flags;
	fd = (int)syscall(SYS_openat2, AT_FDCWD, resolved->path, &how,
			  sizeof(how));
	if (fd < 0 && (errno == ENOSYS || errno == EPERM)) /* old or filtered */
		fd = open(resolved->path, flags);
	return fd < 0 ? resolve_errno(err) : fd;
}
