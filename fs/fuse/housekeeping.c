#include "fs/fuse/housekeeping.h"

#include <malloc.h>
#include <semaphore.h>
#include <signal.h>

#include "fs/fuse/prune.h"
#include "model/base/parallel.h"

/* Does nothing but wake the loop's thread. */
#define WAKE_SIGNAL SIGUSR2
/* How often expired and freed memory is given back, if refreshes are rarer. */
#define TIDY_MS 5000

struct stale {
	fuse_ino_t ino; /* of the folder, if there is a name */
	const char *name;
};

struct sweep {
	struct server *server;
	const struct table *table;
	struct metadata *now;
	VECTOR(struct stale) all;
	struct arena arena;
};

static struct {
	sem_t wake;
	atomic_bool hangup, stop, loop_ended;
	pthread_t thread, loop_thread;
} keeper;

void housekeeping_wake(void)
{
	sem_post(&keeper.wake);
}

static void on_signal(int number)
{
	if (number == WAKE_SIGNAL)
		return;
	if (number == SIGHUP) {
		keeper.hangup = true;
	} else {
		keeper.stop = true;
		cancel_everything();
	}
	housekeeping_wake();
}

void housekeeping_prepare(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, WAKE_SIGNAL };
	const struct sigaction action = { .sa_handler = on_signal };

	sem_init(&keeper.wake, 0, 0);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaction(numbers[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

/* What cannot be noted still times out, or is found by the next sweep. */
static void note_stale(void *context, const struct inode *inode)
{
	struct sweep *sweep = context;
	const struct node *node = inode->node;
	const struct inode *folder = NULL;
	struct stale stale = { server_number(sweep->server, inode) };
	struct error ignored;

	if (sweep->table ? node->subject.table != sweep->table : !node->kept)
		return;
	if (node->parent && (!sweep->table || node_has_moved(node, sweep->now)))
		folder = inodes_folder_of(&sweep->server->inodes, inode);
	if (folder) {
		stale = (struct stale){ server_number(sweep->server, folder),
					arena_copy(&sweep->arena,
						   span_of(node->name)) };
		if (!stale.name)
			return;
	} else if (!node->kind->changes || node->subject.snapshot) {
		return;
	}
	(void)vector_add(&sweep->all, &ignored, stale);
}

/* Without a table, has the kernel forget the texts of past moments. */
static void invalidate(void *context, struct table *table)
{
	struct server *server = context;
	struct sweep sweep = { server, table,
			       table ? table_peek(table) : NULL };

	inodes_visit(&server->inodes, note_stale, &sweep);
	/* Unlocked: the kernel may wait for a request that takes the lock. */
	for (size_t i = 0; i < sweep.all.count && !keeper.stop; i++) {
		const struct stale *stale = &sweep.all.items[i];

		if (stale->name)
			fuse_lowlevel_notify_inval_entry(
				server->session, stale->ino, stale->name,
				strlen(stale->name));
		else
			fuse_lowlevel_notify_inval_inode(server->session,
							 stale->ino, 0, 0);
	}
	metadata_unref(sweep.now);
	vector_release(&sweep.all);
	arena_release(&sweep.arena);
}

static void sleep_until(int64_t steady_ms)
{
	int64_t wall_ms =
		clock_wall_ms() + MAX(steady_ms - clock_steady_ms(), 0);

	sem_timedwait(
		&keeper.wake,
		&(struct timespec){ wall_ms / 1000, wall_ms % 1000 * 1000000 });
}

static void keep(struct server *server)
{
	struct tree *tree = server->tree;
	int64_t refresh_ms = tree->env->refresh_ms, now = clock_steady_ms();
	int64_t refresh_at = refresh_ms ? now + refresh_ms : INT64_MAX,
		tidy_at = now + TIDY_MS;

	for (; sleep_until(MIN(refresh_at, tidy_at)), !keeper.stop;) {
		bool hangup = atomic_exchange(&keeper.hangup, false);

		now = clock_steady_ms();
		if (hangup)
			environment_drop_caches(tree->env);
		if (hangup || now >= refresh_at) {
			tree_refresh(tree);
			refresh_at = refresh_ms ? now + refresh_ms : INT64_MAX;
		}
		prune_inodes(server);
		if (now < tidy_at)
			continue;
		if (tree->env->content)
			cache_expire(tree->env->content);
		if (server->inodes.moments)
			invalidate(server, NULL);
		malloc_trim(0);
		tidy_at = now + TIDY_MS;
	}
}

static void *run(void *context)
{
	struct server *server = context;
	const struct timespec moment = { .tv_nsec = 10000000 };

	keep(server);
	/* First, since an invalidation can wait for a request to be served. */
	tree_await_refresh(server->tree);
	fuse_session_exit(server->session);
	while (!keeper.loop_ended) {
		pthread_kill(keeper.loop_thread, WAKE_SIGNAL);
		nanosleep(&moment, NULL);
	}
	return NULL;
}

int housekeeping_start(struct server *server, struct error *err)
{
	server->tree->observer = (struct tree_observer){ invalidate, server };
	keeper.loop_thread = pthread_self();
	return thread_start(&keeper.thread, run, server) ?
		       0 :
		       error_set(err, -EAGAIN, "cannot start a thread");
}

void housekeeping_stop(void)
{
	keeper.loop_ended = true;
	on_signal(SIGTERM);
	pthread_join(keeper.thread, NULL);
}
