#include "model/base/idler.h"

#include "model/base/cancel.h"

/*
 * A reader that comes back after a rest was only slow, and pays to have its
 * read-ahead made again. So each rest doubles the wait for the next.
 */
#define FIRST_PATIENCE_MS 2000
#define MOST_DOUBLINGS 5

/* Those that have been used since they last rested. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct idler *list;

int idler_enter(struct idler *idler, struct error *err)
{
	TRY(turn_take(&idler->turn, err));
	if (idler->is_listed)
		return 0;
	pthread_mutex_lock(&list_lock);
	idler->is_listed = true;
	idler->next = list;
	idler->link = &list;
	if (list)
		list->link = &idler->next;
	list = idler;
	pthread_mutex_unlock(&list_lock);
	return 0;
}

void idler_leave(struct idler *idler)
{
	idler->used_ms = clock_steady_ms();
	turn_give(&idler->turn);
}

static void unlist(struct idler *idler)
{
	*idler->link = idler->next;
	if (idler->next)
		idler->next->link = idler->link;
	idler->is_listed = false;
}

void idler_release(struct idler *idler)
{
	turn_insist(&idler->turn);
	if (!idler->is_listed)
		return;
	pthread_mutex_lock(&list_lock);
	unlist(idler);
	pthread_mutex_unlock(&list_lock);
}

/* Lets go of the list meanwhile, since one idler may own another. */
static bool try_rest(struct idler *idler, int64_t now_ms)
{
	int64_t patience_ms = (int64_t)FIRST_PATIENCE_MS
			      << MIN(idler->rests, MOST_DOUBLINGS);
	bool rested;

	if (now_ms - idler->used_ms < patience_ms)
		return false;
	pthread_mutex_unlock(&list_lock);
	rested = idler->rest(idler);
	pthread_mutex_lock(&list_lock);
	if (rested) {
		idler->rests++;
		unlist(idler);
	}
	return rested;
}

bool idler_sweep(int64_t now_ms)
{
	bool any = false;

	pthread_mutex_lock(&list_lock);
	for (struct idler *idler = list, *next; idler; idler = next) {
		bool is_ours = turn_try(&idler->turn);

		any |= is_ours && try_rest(idler, now_ms);
		next = idler->next;
		if (is_ours)
			turn_give(&idler->turn);
	}
	pthread_mutex_unlock(&list_lock);
	return any;
}
