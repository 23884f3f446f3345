/*
 * Giving up. A thread works on behalf of at most one token, and anything slow
 * calls cancel_check() now and then. Threads started for a piece of work adopt
 * its token.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "model/base/error.h"

struct cancel {
	atomic_bool requested;
	/* Optional: asked once `requested` is set, from any thread. */
	bool (*confirm)(const struct cancel *token);
	/* Optional: how much data the work may still open. */
	_Atomic int64_t *allowance_bytes;
};

/* Makes `token`, or NULL, this thread's. Gives the previous one. */
struct cancel *cancel_adopt(struct cancel *token);
struct cancel *cancel_current(void);

/* Cancels all work in the process, for good. Safe in a signal handler. */
void cancel_everything(void);

bool cancel_requested(void);
MUST_CHECK int cancel_check(struct error *err);

/* Counts data about to be read. -EDQUOT if it passes the token's allowance. */
MUST_CHECK int cancel_spend(uint64_t bytes, struct error *err);

/* Whether this thread's token has an allowance. */
bool cancel_is_frugal(void);

/* Whether a result says only that its caller gave up, and nothing more. */
static inline bool cancel_is_cause(int rc)
{
	return rc == -EINTR || rc == -EDQUOT;
}

/* As pthread_cond_wait(), but wakes often enough to notice cancellation. */
MUST_CHECK int cancel_wait(pthread_cond_t *cond, pthread_mutex_t *lock,
			   struct error *err);
MUST_CHECK int cancel_sleep(int64_t duration_ms, struct error *err);

/* A clock that never goes back. */
int64_t clock_steady_ms(void);
int64_t clock_steady_ns(void);

int64_t clock_wall_ms(void);
struct timespec clock_timespec(int64_t ms);

/* As pthread_cond_wait(), on the steady clock. False if the time ran out. */
bool clock_wait(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t most_ms);
