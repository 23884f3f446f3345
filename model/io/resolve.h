/* Following a local path one step at a time, so as to check every step. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "model/io/environment.h"

struct resolved {
	char path[PATH_MAX]; /* absolute, without links */
	struct stat status;
};

/*
 * Unlike realpath(), never looks under our own mountpoint, where it would wait
 * for ourselves. Refuses what the environment forbids.
 */
MUST_CHECK int resolve_path(const struct environment *env, const char *path,
			    struct resolved *out, struct error *err);

/* Opens a resolved path, refusing links put there since. Gives a descriptor. */
MUST_CHECK int resolve_open(const struct resolved *resolved, int flags,
			    struct error *err);

/* The storage error for the current `errno`. */
MUST_CHECK int resolve_errno(struct error *err);
