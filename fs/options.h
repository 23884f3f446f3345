/* The command line, and the options of -o and of config=FILE. */
#pragma once

#include <sys/types.h>

#include "fs/config_file.h"
#include "fs/tree/tree.h"
#include "model/io/environment.h"

enum command {
	COMMAND_MOUNT,
	COMMAND_LS,
	COMMAND_CAT,
	COMMAND_HELP,
	COMMAND_VERSION
};

/* Starts zeroed. */
struct options {
	enum command command;
	const char *source;
	VECTOR(const char *) paths; /* the mountpoint, or paths in the tree */
	bool foreground;

	struct environment env; /* refresh_ms is -1 until SOURCE decides it */
	bool exact_sizes, spreadsheet;

	/* For a mount. */
	VECTOR(const char *) fuse_options; /* each NAME or NAME=VALUE */
	uid_t uid;
	gid_t gid;
	mode_t umask;
	unsigned max_read, max_threads, max_idle_threads;
	bool auto_unmount, clone_fd, nonempty;
};

/* -EINVAL is a wrong call. Borrows `argv`. */
MUST_CHECK int options_parse(struct options *options, int argc,
			     char *const *argv, struct error *err);

/* Sets the defaults; options_parse() does this too. */
void options_init(struct options *options);

/* Takes NAME or NAME=VALUE, with its escapes not yet undone. */
MUST_CHECK int options_set(struct options *options, struct span text,
			   struct error *err);

/* Takes the text of a config file. */
MUST_CHECK int options_set_lines(struct options *options, struct span text,
				 struct error *err);

/* Appends the settings in force, one a line, with no secret among them. */
void options_describe(const struct options *options, struct buffer *out);

/* Opens the tree of SOURCE, which `options` must outlive. */
MUST_CHECK int options_open_tree(struct options *options, struct tree *tree,
				 struct error *err);

void options_release(struct options *options);

extern const char options_help[];
