#include "model/io/command.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/base/cancel.h"
#include "model/io/http/setting.h"

#define POLL_MS 20
#define TIMEOUT_S 60
/* Someone may be looking for their phone. */
#define TIMEOUT_WITH_TERMINAL_S 300
#define OUTPUT_MAX_BYTES (64 * KIB)
#define COMPLAINT_MAX_BYTES 300
#define KEY_MIN_BYTES 20

/* One of the child's outputs. A descriptor that is closed is -1. */
struct channel {
	int ours, theirs;
};

struct child {
	pid_t pid;
	int status;
	int terminal; /* -1 if it is not ours to lend */
	struct channel output, complaints;
	struct buffer complaint;
};

static void close_once(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void child_release(struct child *child)
{
	close_once(&child->terminal);
	close_once(&child->output.ours);
	close_once(&child->output.theirs);
	close_once(&child->complaints.ours);
	close_once(&child->complaints.theirs);
	buffer_release(&child->complaint);
}

/* A job in the background would be stopped for reading it. */
static int open_terminal(void)
{
	int fd = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);

	if (fd >= 0 && tcgetpgrp(fd) != getpgrp())
		close_once(&fd);
	return fd;
}

static bool open_channel(struct channel *channel)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	*channel = (struct channel){ ends[0], ends[1] };
	return fcntl(channel->ours, F_SETFL, O_NONBLOCK) == 0;
}

/* The child keeps none of our descriptors: /dev/fuse is among them. */
static bool plan_files(posix_spawn_file_actions_t *files,
		       const struct child *child, const char *folder)
{
	const char *input = child->terminal < 0 ? "/dev/null" : "/dev/tty";

	if (access(folder, X_OK) == 0 &&
	    posix_spawn_file_actions_addchdir_np(files, folder))
		return false;
	return !posix_spawn_file_actions_adddup2(files, child->output.theirs,
						 STDOUT_FILENO) &&
	       !posix_spawn_file_actions_adddup2(
		       files, child->complaints.theirs, STDERR_FILENO) &&
	       !posix_spawn_file_actions_addopen(files, STDIN_FILENO, input,
						 O_RDWR, 0) &&
	       !posix_spawn_file_actions_addclosefrom_np(files, 3);
}

/*
 * To use the terminal, the child must stay in our job. Otherwise it gets a
 * session of its own, where asking for a terminal fails at once, and where it
 * can be ended along with its children.
 */
static bool spawn(struct child *child, const char *command, const char *folder)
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
	posix_spawnattr_setflags(
		&attributes,
		POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
			(child->terminal < 0 ? POSIX_SPAWN_SETSID : 0));
	started = plan_files(&files, child, folder) &&
		  !posix_spawn(&child->pid, shell, &files, &attributes,
			       arguments, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return started;
}

/* Takes what has come, up to a little past the limit. */
static void drain(struct channel *channel, struct buffer *out)
{
	char bytes[4096];
	ssize_t got;

	while (channel->ours >= 0 && out->len <= OUTPUT_MAX_BYTES &&
	       !out->failed &&
	       (got = read(channel->ours, bytes, sizeof(bytes))) != -1) {
		if (!got)
			close_once(&channel->ours);
		buffer_append(out, bytes, (size_t)got);
	}
}

/* Most programs put their questions on standard error, so it is shown too. */
static int take_complaints(struct child *child, struct error *err)
{
	SCOPED(buffer_release) struct buffer more = { 0 };

	drain(&child->complaints, &more);
	if (more.len && child->terminal >= 0 &&
	    write(child->terminal, more.data, more.len) < 0)
		return error_set(err, -EIO, "the terminal has gone");
	if (child->complaint.len <= OUTPUT_MAX_BYTES)
		buffer_put(&child->complaint, buffer_span(&more));
	return buffer_check(&more, err);
}

/* Until the child has ended: its own children may keep the pipes open. */
static int collect(struct child *child, struct buffer *out, struct error *err)
{
	int timeout_s =
		child->terminal < 0 ? TIMEOUT_S : TIMEOUT_WITH_TERMINAL_S;
	int64_t deadline_ms = clock_steady_ms() + timeout_s * INT64_C(1000);

	while (clock_steady_ms() < deadline_ms) {
		struct pollfd inputs[] = { { child->output.ours, POLLIN },
					   { child->complaints.ours, POLLIN } };

		poll(inputs, COUNT_OF(inputs),
		     child->output.ours < 0 ? 1 : POLL_MS);
		if (waitpid(child->pid, &child->status, WNOHANG) != 0)
			child->pid = 0;
		drain(&child->output, out);
		TRY(buffer_check(out, err));
		TRY(take_complaints(child, err));
		if (out->len > OUTPUT_MAX_BYTES)
			return error_limit(err, "its output", OUTPUT_MAX_BYTES);
		if (!child->pid)
			return 0;
		TRY(cancel_check(err));
	}
	return error_set(err, -EIO, "did not end within %d seconds", timeout_s);
}

static bool is_key_byte(char c)
{
	return isalnum((uint8_t)c) || (c && strchr("+/-_", c));
}

/* Unlike words, paths and the names of variables, keys are random. */
static bool looks_like_key(struct span word)
{
	size_t digits = 0, capitals = 0, small = 0;

	for (size_t i = 0; i < word.len; i++) {
		digits += isdigit((uint8_t)word.data[i]) != 0;
		capitals += isupper((uint8_t)word.data[i]) != 0;
		small += islower((uint8_t)word.data[i]) != 0;
	}
	return word.len >= KEY_MIN_BYTES && (digits || small) &&
	       (digits + capitals) * 4 >= word.len;
}

void command_put_complaint(struct buffer *out, struct span text)
{
	size_t end = out->len + COMPLAINT_MAX_BYTES;

	text = span_trim(text);
	text = span_trim(span_split(&text, '\n'));
	while (text.len && out->len < end && !out->failed) {
		struct span word = { text.data, 0 };

		while (word.len < text.len && is_key_byte(text.data[word.len]))
			word.len++;
		word.len = MAX(word.len, 1);
		if (looks_like_key(word))
			buffer_puts(out, "(hidden)");
		else if ((uint8_t)word.data[0] >= ' ')
			buffer_append(out, word.data,
				      MIN(word.len, end - out->len));
		text = span_after(text, word.len);
	}
}

static int failed(const struct child *child, struct error *err)
{
	SCOPED(buffer_release) struct buffer quote = { 0 };
	int status = child->status;

	command_put_complaint(&quote, buffer_span(&child->complaint));
	return error_set(err, -EACCES, "failed with status %d%s%s",
			 WIFEXITED(status) ? WEXITSTATUS(status) :
					     128 + WTERMSIG(status),
			 quote.len ? ": " : "; run it yourself to see why",
			 buffer_text(&quote));
}

int command_run(const char *command, struct buffer *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer folder = { 0 };
	SCOPED(child_release)
	struct child child = { .terminal = open_terminal(),
			       .output = { -1, -1 },
			       .complaints = { -1, -1 } };
	int rc;

	setting_put_path(&folder, ".");
	TRY(buffer_check(&folder, err));
	if (!open_channel(&child.output) || !open_channel(&child.complaints))
		return error_set(err, -EIO, "no descriptor is left for it");
	if (!spawn(&child, command, buffer_text(&folder)))
		return error_set(err, -EIO, "could not be started");
	close_once(&child.output.theirs);
	close_once(&child.complaints.theirs);
	rc = collect(&child, out, err);
	if (child.pid) {
		kill(child.terminal < 0 ? -child.pid : child.pid, SIGKILL);
		waitpid(child.pid, NULL, 0);
	}
	return rc == 0 && child.status ? failed(&child, err) : rc;
}

void command_put_word(struct buffer *out, const char *text)
{
	buffer_putc(out, '\'');
	for (; *text; text++)
		if (*text == '\'')
			buffer_puts(out, "'\\''");
		else
			buffer_putc(out, *text);
	buffer_putc(out, '\'');
}
