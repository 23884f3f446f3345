#include "fs/fuse/housekeeping.h"

#include <malloc.h>
#include <semaphore.h>
#include <signal.h>

#include "fs/fuse/prune.h"
#include "model/base/crew.h"
#include "model/base/idler.h"

/* Does nothing but wake the loop's thread. */
#define WAKE_SIGNAL SIGUSR2
/* How often idle readers are looked for. */
#define SWEEP_MS 1000
/* How often expired and freed memory is given back. */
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
} state;

void housekeeping_wake(void)
{
	sem_post(&state.wake);
}

static void on_signal(int number)
{
	if (number == WAKE_SIGNAL)
		return;
	if (number == SIGHUP) {
		state.hangup = true;
	} else {
		state.stop = true;
		cancel_everything();
	}
	housekeeping_wake();
}

void housekeeping_prepare(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, WAKE_SIGNAL };
	const struct sigaction action = { .sa_handler = on_signal };

	sem_init(&state.wake, 0, 0);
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
	for (size_t i = 0; i < sweep.all.count && !state.stop; i++) {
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
	struct timespec until = clock_timespec(steady_ms);

	sem_clockwait(&state.wake, CLOCK_MONOTONIC, &until);
}

static void tidy(struct server *server)
{
	const struct environment *env = server->tree->env;

	if (env->content)
		cache_expire(env->content);
	if (server->inodes.moments)
		invalidate(server, NULL);
	malloc_trim(0);
}

static void keep(struct server *server)
{
	struct tree *tree = server->tree;
	int64_t tidy_at = clock_steady_ms() + TIDY_MS;

	while (!state.stop) {
		int64_t now = clock_steady_ms(), refresh_at;

		if (atomic_exchange(&state.hangup, false)) {
			environment_drop_caches(tree->env);
			refresh_everything(tree);
		}
		refresh_at = refresh_tend(tree, now);
		prune_inodes(server);
		if (idler_sweep(now))
			malloc_trim(0);
		if (now >= tidy_at) {
			tidy(server);
			tidy_at = now + TIDY_MS;
		}
		sleep_until(MIN(refresh_at, now + SWEEP_MS));
	}
}

static void *run(void *context)
{
	struct server *server = context;
	const struct timespec moment = { .tv_nsec = 10000000 };

	keep(server);
	/* First, since an invalidation can wait for a request to be served. */
	refresh_await(server->tree);
	fuse_session_exit(server->session);
	while (!state.loop_ended) {
		pthread_kill(state.loop_thread, WAKE_SIGNAL);
		nanosleep(&moment, NULL);
	}
	return NULL;
}

int housekeeping_start(struct server *server, struct error *err)
{
	server->tree->observer = (struct tree_observer){ invalidate, server };
	state.loop_thread = pthread_self();
	return thread_start(&state.thread, run, server) ?
		       0 :
		       error_set(err, -EAGAIN, "cannot start a thread");
}

void housekeeping_stop(void)
{
	state.loop_ended = true;
	on_signal(SIGTERM);
	pthread_join(state.thread, NULL);
}
