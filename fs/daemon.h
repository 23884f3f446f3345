/* Going to the background, and saying so only once the mount answers. */
#pragma once

#include "model/base/error.h"

/*
 * Returns only in a child, which does all the work so that no thread or
 * connection has to survive a fork. The parent exits with the child's status if
 * that ends early, and otherwise with 0 once `mountpoint` answers.
 */
MUST_CHECK int daemon_fork(const char *mountpoint, struct error *err);

/* Leaves the terminal, and lets the parent go. Does nothing without a fork. */
void daemon_detach(void);

/*
 * Starts a process that unmounts `mountpoint` if this one dies without doing
 * so. libfuse 3.14's own auto_unmount works only for root, and then not every
 * time.
 */
MUST_CHECK int daemon_watch(const char *mountpoint, struct error *err);
