/*
 * The thread that refreshes on time and on SIGHUP, gives memory back, and stops
 * on SIGINT or SIGTERM.
 */
#pragma once

#include "fs/fuse/server.h"

/* Installs the signal handlers. Call first: a signal must leave no mount. */
void keeper_prepare(void);

/* Call from the thread that will run the session's loop. */
MUST_CHECK int keeper_start(struct server *server, struct error *err);

/* Has it look for work now. Safe from any thread or signal handler. */
void keeper_wake(void);

/* After the loop has ended. */
void keeper_stop(void);
