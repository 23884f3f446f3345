/*
 * Threads belong to one piece of work and end with it. There is no shared pool,
 * so work that waits on slow storage cannot starve other work.
 */
#pragma once

#include <pthread.h>

#include "model/base/error.h"

#define PARALLEL_MAX 64

/* Starts a thread that receives no signals. False if the system refuses. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/*
 * Calls `step` for each index below `count`, on up to `threads` threads with
 * the caller's among them. Gives the failure with the lowest index.
 */
MUST_CHECK int parallel_for(size_t count, size_t threads,
			    int (*step)(void *context, size_t index,
					struct error *err),
			    void *context, struct error *err);
