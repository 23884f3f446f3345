#include "fs/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

void daemon_detach(void)
{
	int null;

	if (to_parent < 0)
		return;
	setsid();
	log_set_sink(LOG_TO_SYSLOG);
	null = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
	if (chdir("/") < 0 || write(to_parent, "", 1) < 0)
		log_problem("detaching: %s", strerror(errno));
	close(to_parent);
	to_parent = -1;
}
