/*
 * A lock for slow work. Unlike a mutex it may be held across I/O, since a
 * thread that waits for it can still be cancelled.
 */
#pragma once

#include <pthread.h>

#include "model/base/error.h"

struct turn {
	pthread_mutex_t lock; /* guards `is_taken` */
	pthread_cond_t given;
	bool is_taken;
};

#define TURN_INITIALIZER                                                   \
	{                                                                  \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false \
	}

MUST_CHECK int turn_take(struct turn *turn, struct error *err);

/* For a destructor, which has to wait even if it has been cancelled. */
void turn_insist(struct turn *turn);

/* Takes the turn only if it is free. */
MUST_CHECK bool turn_try(struct turn *turn);

void turn_give(struct turn *turn);
