/*
 * The threads that help with one piece of work. They are paid for from the
 * budget, and end with the work or when they run out of it. One thread at a
 * time, the work's own, may grow a crew or wait for it.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "model/base/budget.h"

#define CREW_MAX 64

/* Set the first three members. The rest start zeroed. */
struct crew {
	enum resource resource;
	void (*run)(void *context); /* on each thread, until it returns */
	void *context;

	atomic_size_t running;
	atomic_bool has_joined; /* it counts as a user of the resource */
	struct crew_member {
		struct crew *crew; /* NULL for a vacant place */
		pthread_t thread;
		atomic_bool has_ended;
	} members[CREW_MAX];
};

/* Starts a thread that receives no signals. False if the system refuses. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/*
 * Which threads suit work that could use `wanted` of them. Only work that waits
 * for the network asks for more than the option `threads` allows.
 */
enum resource crew_resource(size_t wanted);

/* Towards `wanted` threads, as far as its share and the system allow. */
void crew_grow(struct crew *crew, size_t wanted);

/* For members, between steps: whether to return and leave others a share. */
bool crew_is_too_large(const struct crew *crew);

/* Waits for every member to return. The crew can then grow again. */
void crew_await(struct crew *crew);
