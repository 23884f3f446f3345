#include "model/io/aws/command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/base/cancel.h"

#define POLL_MS 20
#define TIMEOUT_S 60
#define OUTPUT_MAX_BYTES (64 * KIB)

/* The child keeps none of our descriptors: /dev/fuse is among them. */
static bool plan_files(posix_spawn_file_actions_t *files, int output)
{
	return !posix_spawn_file_actions_adddup2(files, output, 1) &&
	       !posix_spawn_file_actions_addopen(files, 0, "/dev/null", O_RDWR,
						 0) &&
	       !posix_spawn_file_actions_adddup2(files, 0, 2) &&
	       !posix_spawn_file_actions_addclosefrom_np(files, 3);
}

/* In a group of its own, so that it can be ended along with its children. */
static bool spawn(const char *command, int output, pid_t *pid)
{
	char shell[] = "/bin/sh", option[] = "-c";
	char *arguments[] = { shell, option, (char *)command, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	bool started;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawn_file_actions_init(&files);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);
	started = plan_files(&files, output) &&
		  !posix_spawn(pid, shell, &files, &attributes, arguments,
			       environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return started;
}

/* Until the child has ended: its own children may keep the pipe open. */
static int collect(pid_t pid, int fd, int *status, struct buffer *out,
		   struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + TIMEOUT_S * 1000;
	struct pollfd input = { .fd = fd, .events = POLLIN };

	while (clock_steady_ms() < deadline_ms) {
		bool ended = waitpid(pid, status, WNOHANG) != 0;
		char bytes[4096];
		ssize_t got;

		while (out->len <= OUTPUT_MAX_BYTES && !out->failed &&
		       (got = read(fd, bytes, sizeof(bytes))) != -1) {
			if (!got) {
				input.fd = -1;
				break;
			}
			buffer_append(out, bytes, (size_t)got);
		}
		if (ended)
			return 0;
		if (out->len > OUTPUT_MAX_BYTES)
			return error_limit(err, "its output", OUTPUT_MAX_BYTES);
		TRY(buffer_check(out, err));
		TRY(cancel_check(err));
		poll(&input, 1, input.fd < 0 ? 1 : POLL_MS);
	}
	return error_set(err, -EIO, "did not end within %d seconds", TIMEOUT_S);
}

static int finish(pid_t pid, int fd, struct buffer *out, struct error *err)
{
	int status = 0;
	int rc = collect(pid, fd, &status, out, err);

	if (rc < 0) {
		kill(-pid, SIGKILL);
		waitpid(pid, NULL, 0);
		return rc;
	}
	if (status)
		return error_set(err, -EACCES,
				 "failed with status %d; run it yourself to "
				 "see why",
				 WIFEXITED(status) ? WEXITSTATUS(status) :
						     128 + WTERMSIG(status));
	return buffer_check(out, err);
}

int command_run(const char *command, struct buffer *out, struct error *err)
{
	bool started;
	int ends[2], rc;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, -EIO, "no descriptor is left for it");
	started = fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
		  spawn(command, ends[1], &pid);
	close(ends[1]);
	rc = started ? finish(pid, ends[0], out, err) :
		       error_set(err, -EIO, "could not be started");
	close(ends[0]);
	return rc;
}
