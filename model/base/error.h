/*
 * A function that can fail returns a negative errno and says why in the
 * caller's `struct error`. The codes keep the kinds of failure apart:
 *
 *   ENOENT   the tree or the catalog has no such name
 *   ENODATA  a file that should be in storage is not
 *   ESTALE   the folder belongs to a table that has been replaced
 *   EBADMSG  damaged input
 *   ENOTSUP  sound input that we cannot read
 *   EFBIG    input past one of the stated limits
 *   EINVAL   a wrong option, setting or question
 *   EACCES   refused, by a server or by our own rules
 *   EIO      the system or a server failed, and may work later
 *   ENOMEM   out of memory
 *   EINTR    the caller gave up
 *   EDQUOT   the work would pass its allowance: see cancel.h
 *
 * ENOTDIR, EISDIR, ELOOP and EBUSY mean what they do in POSIX. The rest pass
 * between neighbours, and never reach a user:
 *
 *   EAGAIN, ETIMEDOUT, ERESTART  try the request again: see http/client.h
 *   ENOSPC, E2BIG                start over, with more room or a smaller piece
 */
#pragma once

#include <errno.h>

#include "model/base/macros.h"

struct error {
	char message[1536];
};

PRINTF(2, 3) void error_format(struct error *err, const char *format, ...);
PRINTF(2, 3) void error_prepend(struct error *err, const char *format, ...);

/* Records the cause, and gives `code`. Macros, so that analysers see that. */
#define error_set(err, code, ...) (error_format(err, __VA_ARGS__), (code))
#define error_damaged(err, ...) error_set(err, -EBADMSG, __VA_ARGS__)
#define error_memory(err) error_set(err, -ENOMEM, "out of memory")
#define error_limit(err, what, limit)                               \
	error_set(err, -EFBIG, "%s is past the limit of %zu", what, \
		  (size_t)(limit))

/* Gives the variable `code`; if it is negative, prepends "context: ". */
#define error_wrap(err, code, ...) \
	((code) < 0 ? error_prepend(err, __VA_ARGS__) : (void)0, (code))
