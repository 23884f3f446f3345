/* Running the program that a profile names as its credential_process. */
#pragma once

#include "model/base/buffer.h"

/*
 * Runs a shell command, and appends what it prints. Errors quote neither, and
 * what it says on standard error is dropped: any of them may hold a secret.
 */
MUST_CHECK int command_run(const char *command, struct buffer *out,
			   struct error *err);
