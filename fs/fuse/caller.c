#include "fs/fuse/caller.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

static bool read_proc(pid_t pid, const char *name, char *out, size_t size)
{
	char path[64];
	ssize_t len;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	len = read(fd, out, size - 1);
	close(fd);
	out[MAX(len, 0)] = '\0';
	return len > 0;
}

struct habit {
	const char *name;
	enum effort effort;
	bool glances;
};

static struct habit habit_of(pid_t caller)
{
	/*
	 * Each has been tested not to trust a size for how much to read. Any
	 * other waits for the truth. less, awk, sort and tar must never be
	 * here.
	 */
	static const struct habit known[] = {
		{ "ls", EFFORT_CHEAP, .glances = true },
		{ "cat", EFFORT_CHEAP },
		{ "grep", EFFORT_CHEAP },
		{ "rg", EFFORT_CHEAP },
		{ "sed", EFFORT_CHEAP },
		{ "cut", EFFORT_CHEAP },
		{ "jq", EFFORT_CHEAP },
		/* A walk meets the same rows again under every snapshot. */
		{ "du", EFFORT_METADATA },
		{ "find", EFFORT_METADATA },
		{ "tree", EFFORT_METADATA, .glances = true },
		/* Shells stat to complete a name, and for `test -s`. */
		{ "bash", EFFORT_FIRST_BYTE, .glances = true },
		{ "zsh", EFFORT_FIRST_BYTE, .glances = true },
		{ "dash", EFFORT_FIRST_BYTE, .glances = true },
		{ "sh", EFFORT_FIRST_BYTE, .glances = true },
	};
	const struct habit other = { .effort = EFFORT_ANY };
	char name[32];

	if (!read_proc(caller, "comm", name, sizeof(name)))
		return other;
	name[strcspn(name, "\n")] = '\0';
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (!strcmp(name, known[i].name))
			return known[i];
	return other;
}

enum effort caller_effort(pid_t caller)
{
	return habit_of(caller).effort;
}

bool caller_only_glances(pid_t caller)
{
	return habit_of(caller).glances;
}

static unsigned long long pending(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, 16) : ~0ULL;
}

bool caller_wants_out(pid_t caller)
{
	/* Few programs expect EINTR from a file, least of all on a resize. */
	const unsigned long long harmless =
		SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGWINCH) |
		SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGPROF) |
		SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGUSR1) |
		SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGCONT) |
		SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP);
	char status[8192];

	if (!read_proc(caller, "status", status, sizeof(status)))
		return true;
	return (pending(status, "\nSigPnd:") | pending(status, "\nShdPnd:")) &
	       ~harmless;
}
