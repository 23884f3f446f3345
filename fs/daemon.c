#include "fs/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/base/log.h"

static int to_parent = -1;

static int await_child(pid_t child, int from_child, const char *mountpoint)
{
	struct statvfs answer;
	int status = 0;
	char byte;

	if (TEMP_FAILURE_RETRY(read(from_child, &byte, 1)) != 1) {
		waitpid(child, &status, 0);
		return WIFEXITED(status) && WEXITSTATUS(status) ?
			       WEXITSTATUS(status) :
			       EXIT_FAILURE;
	}
	/* The kernel holds this back until the child has begun to serve. */
	if (statvfs(mountpoint, &answer) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "icebergfs: %s does not answer: %s\n", mountpoint,
		strerror(errno));
	kill(child, SIGTERM);
	return EXIT_FAILURE;
}

int daemon_fork(const char *mountpoint, struct error *err)
{
	int ends[2];
	pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (child < 0)
		return error_set(err, -EIO, "cannot go to the background: %s",
				 strerror(errno));
	close(ends[child ? 1 : 0]);
	if (child)
		_exit(await_child(child, ends[0], mountpoint));
	to_parent = ends[1];
	return 0;
}

static void leave_terminal(void)
{
	int null = open("/dev/null", O_RDWR);

	setsid();
	for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
}

void daemon_detach(void)
{
	if (to_parent < 0)
		return;
	log_set_sink(LOG_TO_SYSLOG);
	leave_terminal();
	if (chdir("/") < 0 || write(to_parent, "", 1) < 0)
		log_problem("detaching: %s", strerror(errno));
	close(to_parent);
	to_parent = -1;
}

static _Noreturn void watch(int lifeline, const char *mountpoint)
{
	struct statvfs answer;
	char byte;

	leave_terminal();
	if (to_parent >= 0)
		close(to_parent);
	prctl(PR_SET_NAME, "auto_unmount"); /* spared by `pkill -9 icebergfs` */
	if (chdir("/") == 0 &&
	    TEMP_FAILURE_RETRY(read(lifeline, &byte, 1)) == 0 &&
	    statvfs(mountpoint, &answer) < 0 &&
	    (errno == ENOTCONN || errno == ECONNABORTED))
		execlp("fusermount3", "fusermount3", "-uzq", mountpoint,
		       (char *)NULL);
	_exit(EXIT_SUCCESS);
}

int daemon_watch(const char *mountpoint, struct error *err)
{
	int ends[2];
	pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (child < 0)
		return error_set(err, -EIO, "auto_unmount: %s",
				 strerror(errno));
	close(ends[child ? 0 : 1]); /* the writing end closes when we end */
	if (!child)
		watch(ends[0], mountpoint);
	return 0;
}
