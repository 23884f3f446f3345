#include "model/base/crew.h"

#include <assert.h>
#include <signal.h>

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

enum resource crew_resource(size_t wanted)
{
	return wanted > budget_limit(BUDGET_WORKING_THREADS) ?
		       BUDGET_WAITING_THREADS :
		       BUDGET_WORKING_THREADS;
}

static void leave(struct crew *crew)
{
	if (atomic_exchange(&crew->has_joined, false))
		budget_leave(crew->resource);
}

static void *run_member(void *argument)
{
	struct crew_member *member = argument;
	struct crew *crew = member->crew;

	crew->run(crew->context);
	budget_give(crew->resource, 1);
	member->has_ended = true;
	if (--crew->running == 0)
		leave(crew);
	return NULL;
}

static void vacate(struct crew_member *member)
{
	if (member->crew)
		pthread_join(member->thread, NULL);
	member->crew = NULL;
	member->has_ended = false;
}

static bool add_member(struct crew *crew)
{
	struct crew_member *member = crew->members;

	assert(crew->running < CREW_MAX);
	while (member->crew && !member->has_ended)
		member++;
	vacate(member);
	if (!budget_take(crew->resource, 0, 1))
		return false;
	member->crew = crew;
	crew->running++;
	if (thread_start(&member->thread, run_member, member))
		return true;
	crew->running--;
	member->crew = NULL;
	budget_give(crew->resource, 1);
	return false;
}

void crew_grow(struct crew *crew, size_t wanted)
{
	size_t running = crew->running, share;

	if (running >= wanted)
		return;
	/* Even if it gets no thread now, larger crews will make room for it. */
	if (!crew->has_joined) {
		budget_join(crew->resource);
		crew->has_joined = true;
	}
	share = budget_share(crew->resource);
	wanted = MIN(wanted, MIN(share, CREW_MAX));
	while (running < wanted && add_member(crew))
		running++;
}

bool crew_is_too_large(const struct crew *crew)
{
	return crew->running > budget_share(crew->resource);
}

void crew_await(struct crew *crew)
{
	for (size_t i = 0; i < CREW_MAX; i++)
		vacate(&crew->members[i]);
	assert(crew->running == 0);
	leave(crew);
}
