#include "model/base/parallel.h"

#include <signal.h>

#include "model/base/cancel.h"

struct loop {
	int (*step)(void *context, size_t index, struct error *err);
	void *context;
	struct cancel *token;
	size_t count;
	atomic_size_t next;

	pthread_mutex_t lock; /* guards the rest */
	size_t failed_index;
	int rc;
	struct error *err;
};

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, saved;
	int rc;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &saved);
	rc = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return rc == 0;
}

static void *run_loop(void *argument)
{
	struct loop *loop = argument;
	struct error err;

	cancel_adopt(loop->token);
	for (size_t i; (i = loop->next++) < loop->count;) {
		int rc = cancel_check(&err);

		if (rc == 0)
			rc = loop->step(loop->context, i, &err);
		if (rc >= 0)
			continue;
		loop->next = loop->count;
		pthread_mutex_lock(&loop->lock);
		if (i < loop->failed_index) {
			loop->failed_index = i;
			loop->rc = rc;
			*loop->err = err;
		}
		pthread_mutex_unlock(&loop->lock);
	}
	return NULL;
}

int parallel_for(size_t count, size_t threads,
		 int (*step)(void *context, size_t index, struct error *err),
		 void *context, struct error *err)
{
	struct loop loop = {
		.step = step,
		.context = context,
		.token = cancel_current(),
		.count = count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.failed_index = SIZE_MAX,
		.err = err,
	};
	pthread_t helpers[PARALLEL_MAX];
	size_t started = 0;

	threads = MIN(threads, MIN(count, PARALLEL_MAX));
	while (started + 1 < threads &&
	       thread_start(&helpers[started], run_loop, &loop))
		started++;
	run_loop(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
	return loop.rc;
}
