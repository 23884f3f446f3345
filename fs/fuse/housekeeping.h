/*
 * The thread that refreshes on time and on SIGHUP, gives memory back, and stops
 * on SIGINT or SIGTERM.
 */
#pragma once

#include "fs/fuse/server.h"

/* Installs the signal handlers. Call first: a signal must leave no mount. */
void housekeeping_prepare(void);

/* Call from the thread that will run the session's loop. */
MUST_CHECK int housekeeping_start(struct server *server, struct error *err);

/* Has it look for work now. Safe from any thread or signal handler. */
void housekeeping_wake(void);

/* After the loop has ended. */
void housekeeping_stop(void);
