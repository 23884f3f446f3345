#include "model/io/remote/fetch.h"

#include <assert.h>

#include "model/base/cancel.h"
#include "model/base/crew.h"

struct fetch {
	struct remote *remote;
	struct file_range range;
	pthread_t thread;
	bool has_thread;
	/* Its own, as it outlives the read that started it. */
	struct cancel token;
	struct error problem; /* the thread's, until `rc` is set */

	pthread_mutex_t lock; /* guards the next four */
	pthread_cond_t advanced;
	size_t arrived;
	size_t awaited;
	int rc;

	char bytes[];
};

static void advance(void *context, size_t len)
{
	struct fetch *fetch = context;

	pthread_mutex_lock(&fetch->lock);
	if (fetch->arrived < fetch->awaited && len >= fetch->awaited)
		pthread_cond_signal(&fetch->advanced);
	fetch->arrived = len;
	pthread_mutex_unlock(&fetch->lock);
}

static void *run(void *argument)
{
	struct fetch *fetch = argument;
	int rc;

	cancel_adopt(&fetch->token);
	rc = fetch->remote->read(fetch->remote, fetch->range.offset,
				 fetch->range.len, fetch->bytes,
				 &(struct progress){ advance, fetch },
				 &fetch->problem);
	budget_give(BUDGET_WAITING_THREADS, 1);
	pthread_mutex_lock(&fetch->lock);
	fetch->rc = rc;
	if (rc >= 0)
		fetch->arrived = fetch->range.len;
	pthread_cond_signal(&fetch->advanced);
	pthread_mutex_unlock(&fetch->lock);
	return NULL;
}

static void try_thread(struct fetch *fetch)
{
	if (!budget_take(BUDGET_WAITING_THREADS, 0, 1))
		return;
	fetch->has_thread = thread_start(&fetch->thread, run, fetch);
	if (!fetch->has_thread)
		budget_give(BUDGET_WAITING_THREADS, 1);
}

/* Without a thread, the first read does the whole fetch. */
static int run_here(struct fetch *fetch, struct error *err)
{
	TRY(fetch->remote->read(fetch->remote, fetch->range.offset,
				fetch->range.len, fetch->bytes, NULL, err));
	fetch->arrived = fetch->range.len;
	return 0;
}

struct fetch *fetch_start(struct remote *remote, struct file_range range)
{
	struct fetch *fetch = malloc(sizeof(*fetch) + range.len);

	if (!fetch)
		return NULL;
	*fetch = (struct fetch){ .remote = remote,
				 .range = range,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .advanced = PTHREAD_COND_INITIALIZER };
	budget_take(BUDGET_FETCHED_BYTES, range.len, range.len);
	try_thread(fetch);
	return fetch;
}

struct file_range fetch_range(const struct fetch *fetch)
{
	return fetch->range;
}

int fetch_read(struct fetch *fetch, uint64_t offset, size_t len, char *out,
	       struct error *err)
{
	size_t start = offset - fetch->range.offset;
	int rc = 0;

	assert(offset >= fetch->range.offset &&
	       start + len <= fetch->range.len);
	if (!fetch->has_thread && !fetch->arrived)
		TRY(run_here(fetch, err));
	pthread_mutex_lock(&fetch->lock);
	fetch->awaited = start + len;
	while (rc == 0 && fetch->arrived < fetch->awaited)
		rc = fetch->rc < 0 ?
			     error_set(err, fetch->rc, "%s",
				       fetch->problem.message) :
			     cancel_wait(&fetch->advanced, &fetch->lock, err);
	pthread_mutex_unlock(&fetch->lock);
	if (rc == 0)
		memcpy(out, fetch->bytes + start, len);
	return rc;
}

void fetch_abandon(struct fetch *fetch)
{
	if (fetch)
		fetch->token.requested = true;
}

void fetch_free(struct fetch *fetch)
{
	if (!fetch)
		return;
	fetch_abandon(fetch);
	if (fetch->has_thread)
		pthread_join(fetch->thread, NULL);
	budget_give(BUDGET_FETCHED_BYTES, fetch->range.len);
	free(fetch);
}
