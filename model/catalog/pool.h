/*
 * A few connections to a database or a metastore, made when they are needed and
 * used again. One that has broken meanwhile, as when the server was restarted,
 * is replaced without a word. Safe from several threads.
 */
#pragma once

#include <pthread.h>

#include "model/base/error.h"

/* Servers allow few connections, and other clients want theirs. */
#define POOL_CONNECTIONS 8

struct pool_ops {
	/* Sets *out as soon as there is something to close, also on failure. */
	int (*connect)(const void *server, void **out, struct error *err);
	void (*close)(void *connection);
	bool single_use; /* each piece of work gets a new connection */
};

struct pool {
	const struct pool_ops *ops;
	const void *server;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t returned;
	size_t busy;
	struct pool_idle {
		void *connection;
		int64_t since_ms;
	} idle[POOL_CONNECTIONS];
	size_t idle_count;
	/* Those who wait for a turn share a timeout, and do not each have one.
	 */
	uint64_t timeouts;
	struct error problem;
};

void pool_init(struct pool *pool, const struct pool_ops *ops,
	       const void *server);

/*
 * Calls `work` with a connection of its own, which is closed if that fails. If
 * an old one gives -ECONNRESET, `work` is called again with a new one. What is
 * then still -ECONNRESET, or is -ETIMEDOUT, comes back as -EIO.
 */
MUST_CHECK int pool_run(struct pool *pool,
			int (*work)(void *connection, void *context,
				    struct error *err),
			void *context, struct error *err);

/* Accepts a zeroed pool. */
void pool_release(struct pool *pool);
