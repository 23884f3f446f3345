#include "fs/tree/refresh.h"

#include "fs/tree/tree.h"
#include "model/base/cancel.h"
#include "model/base/log.h"

/* A table is let go after this many refreshes without use. */
#define IDLE_REFRESHES 30
/*
 * The interval is cut into slices, and each table of a catalog keeps to one of
 * them, so that the catalog sees a trickle of requests and not a burst.
 */
#define SHORTEST_SLICE_MS 250
#define MOST_SLICES 64
/* How soon to look again while tables wait for a thread. */
#define RETRY_MS 100

static void refresh_table(struct tree *tree, struct tree_table *entry)
{
	struct error err;
	int rc = tree->catalog && !entry->is_failing && tree->env->refresh_ms &&
		 table_unload_if_idle(entry->table,
				      IDLE_REFRESHES * tree->env->refresh_ms);

	if (!rc)
		rc = table_refresh(entry->table, &err);
	entry->is_failing = rc < 0 && rc != -ENOENT;
	if (rc < 0 && rc != -EINTR)
		log_problem(
			"refresh failed, so the last good version stays: %s",
			err.message);
	if (rc > 0 && tree->observer.changed)
		tree->observer.changed(tree->observer.context, entry->table);
}

static void enqueue(struct refresher *refresher, struct tree_table *entry)
{
	entry->next = NULL;
	*(refresher->first ? &refresher->last->next : &refresher->first) =
		entry;
	refresher->last = entry;
}

static void work_through_queue(void *context)
{
	struct tree *tree = context;
	struct refresher *refresher = &tree->refresher;

	pthread_mutex_lock(&tree->lock);
	while (refresher->first && !cancel_requested()) {
		struct tree_table *entry = refresher->first;

		refresher->first = entry->next;
		entry->is_due = false;
		pthread_mutex_unlock(&tree->lock);
		refresh_table(tree, entry);
		pthread_mutex_lock(&tree->lock);
		/* It may have missed the commit that a later call was for. */
		entry->is_busy = entry->is_due;
		if (entry->is_busy)
			enqueue(refresher, entry);
		else
			refresher->busy_count--;
	}
	pthread_mutex_unlock(&tree->lock);
}

/* False if nothing uses the table any more. */
static bool make_due(struct refresher *refresher, struct tree_table *entry)
{
	SCOPED(metadata_release)
	struct metadata *loaded = table_peek(entry->table);

	if (!loaded && !entry->is_busy)
		return table_is_shared(entry->table);
	entry->is_due = true;
	if (!entry->is_busy) {
		entry->is_busy = true;
		refresher->busy_count++;
		enqueue(refresher, entry);
	}
	return true;
}

static void make_slice_due(struct tree *tree, uint64_t slice, uint64_t slices)
{
	size_t kept = 0;

	if (slice == 0)
		tree->round++;
	pthread_mutex_lock(&tree->lock);
	for (size_t i = 0; i < tree->tables.count; i++) {
		struct tree_table *entry = tree->tables.items[i];

		if (entry->identity.low % slices != slice ||
		    make_due(&tree->refresher, entry))
			tree->tables.items[kept++] = entry;
		else
			tree_table_free(entry);
	}
	tree->tables.count = kept;
	pthread_mutex_unlock(&tree->lock);
}

/* True if there were tables waiting for a thread. */
static bool start_threads(struct tree *tree)
{
	struct refresher *refresher = &tree->refresher;
	struct crew *crew = &refresher->crew;
	size_t wanted;
	bool is_stuck;

	pthread_mutex_lock(&tree->lock);
	wanted = refresher->first ? refresher->busy_count : 0;
	if (!crew->run)
		*crew = (struct crew){ .resource = BUDGET_REFRESHING_THREADS,
				       .run = work_through_queue,
				       .context = tree };
	crew_grow(crew, wanted);
	is_stuck = wanted && !crew->running;
	pthread_mutex_unlock(&tree->lock);
	if (is_stuck)
		log_problem("refresh is delayed: the system refuses to start a "
			    "thread; check ulimit -u and -v");
	return wanted > 0;
}

void refresh_everything(struct tree *tree)
{
	make_slice_due(tree, 0, 1);
}

int64_t refresh_tend(struct tree *tree, int64_t now_ms)
{
	struct refresher *refresher = &tree->refresher;
	int64_t interval_ms = tree->env->refresh_ms;
	int64_t slices = tree->catalog ? MIN(interval_ms / SHORTEST_SLICE_MS,
					     MOST_SLICES) :
					 1;

	slices = MAX(slices, 1);
	if (!interval_ms) {
		refresher->slice_ends_ms = INT64_MAX;
	} else if (now_ms >= refresher->slice_ends_ms) {
		if (refresher->slice)
			make_slice_due(tree,
				       refresher->slice % (uint64_t)slices,
				       (uint64_t)slices);
		refresher->slice++;
		refresher->slice_ends_ms = now_ms + interval_ms / slices;
	}
	return start_threads(tree) ?
		       MIN(now_ms + RETRY_MS, refresher->slice_ends_ms) :
		       refresher->slice_ends_ms;
}

void refresh_await(struct tree *tree)
{
	crew_await(&tree->refresher.crew);
}

void tree_table_free(struct tree_table *entry)
{
	table_unref(entry->table);
	free(entry);
}
