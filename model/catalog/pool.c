#include "model/catalog/pool.h"

#include <assert.h>

#include "model/base/cancel.h"

/* A firewall may forget an idle connection, which then just never answers. */
#define IDLE_MAX_MS 120000

void pool_init(struct pool *pool, const struct pool_ops *ops,
	       const void *server)
{
	*pool = (struct pool){ .ops = ops,
			       .server = server,
			       .lock = PTHREAD_MUTEX_INITIALIZER,
			       .returned = PTHREAD_COND_INITIALIZER };
}

static void discard(const struct pool *pool, void **connection)
{
	if (*connection)
		pool->ops->close(*connection);
	*connection = NULL;
}

/* Under the lock. Leaves `out` alone if no connection is idle. */
static int take_turn(struct pool *pool, struct pool_idle *out,
		     struct error *err)
{
	uint64_t timeouts = pool->timeouts;

	while (pool->busy == POOL_CONNECTIONS) {
		TRY(cancel_wait(&pool->returned, &pool->lock, err));
		if (pool->timeouts != timeouts)
			return error_set(err, -EIO, "%s",
					 pool->problem.message);
	}
	pool->busy++;
	if (pool->idle_count)
		*out = pool->idle[--pool->idle_count];
	return 0;
}

static void end_turn(struct pool *pool, void *connection,
		     const struct error *timeout)
{
	pthread_mutex_lock(&pool->lock);
	assert(pool->busy + pool->idle_count <= POOL_CONNECTIONS);
	pool->busy--;
	if (connection)
		pool->idle[pool->idle_count++] =
			(struct pool_idle){ connection, clock_steady_ms() };
	if (timeout) {
		pool->timeouts++;
		pool->problem = *timeout;
	}
	pthread_cond_broadcast(&pool->returned);
	pthread_mutex_unlock(&pool->lock);
}

int pool_run(struct pool *pool,
	     int (*work)(void *connection, void *context, struct error *err),
	     void *context, struct error *err)
{
	struct pool_idle mine = { 0 };
	int rc;

	pthread_mutex_lock(&pool->lock);
	rc = take_turn(pool, &mine, err);
	pthread_mutex_unlock(&pool->lock);
	TRY(rc);

	rc = mine.connection &&
			     clock_steady_ms() - mine.since_ms < IDLE_MAX_MS ?
		     work(mine.connection, context, err) :
		     -ECONNRESET;
	if (rc == -ECONNRESET) {
		discard(pool, &mine.connection);
		rc = pool->ops->connect(pool->server, &mine.connection, err);
		if (rc >= 0)
			rc = work(mine.connection, context, err);
	}
	if (rc < 0 || pool->ops->single_use)
		discard(pool, &mine.connection);
	end_turn(pool, mine.connection, rc == -ETIMEDOUT ? err : NULL);
	return rc == -ECONNRESET || rc == -ETIMEDOUT ? -EIO : rc;
}

void pool_release(struct pool *pool)
{
	while (pool->idle_count)
		discard(pool, &pool->idle[--pool->idle_count].connection);
}
