#include "model/base/parallel.h"

#include "model/base/cancel.h"

struct loop {
	int (*step)(void *context, size_t index, struct error *err);
	void *context;
	struct cancel *token;
	size_t count;
	atomic_size_t next;
	struct crew crew;

	pthread_mutex_t lock; /* guards the rest */
	size_t failed_index;
	int rc;
	struct error *err;
};

/* False if there are no more steps. */
static bool take_step(struct loop *loop)
{
	size_t index = loop->next++;
	struct error err;
	int rc;

	if (index >= loop->count)
		return false;
	rc = cancel_check(&err);
	if (rc == 0)
		rc = loop->step(loop->context, index, &err);
	if (rc >= 0)
		return true;
	loop->next = loop->count;
	pthread_mutex_lock(&loop->lock);
	if (index < loop->failed_index) {
		loop->failed_index = index;
		loop->rc = rc;
		*loop->err = err;
	}
	pthread_mutex_unlock(&loop->lock);
	return false;
}

static void help(void *argument)
{
	struct loop *loop = argument;

	cancel_adopt(loop->token);
	while (take_step(loop) && !crew_is_too_large(&loop->crew))
		continue;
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
		.crew = { crew_resource(threads), help, &loop },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.failed_index = SIZE_MAX,
		.err = err,
	};

	/* Before each step, as other work may have given threads back. */
	do {
		size_t next = loop.next;
		size_t useful = MIN(threads, count - MIN(next, count));

		if (useful > 1)
			crew_grow(&loop.crew, useful - 1);
	} while (take_step(&loop));
	if (threads > 1) /* even an empty crew takes a while to go through */
		crew_await(&loop.crew);
	return loop.rc;
}
