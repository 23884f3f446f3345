#include "model/base/cancel.h"

#include <time.h>

#define POLL_MS 20

static _Thread_local struct cancel *current;
static atomic_bool everything;

struct cancel *cancel_adopt(struct cancel *token)
{
	struct cancel *previous = current;

	current = token;
	return previous;
}

struct cancel *cancel_current(void)
{
	return current;
}

void cancel_everything(void)
{
	everything = true;
}

bool cancel_requested(void)
{
	return everything || (current && current->requested &&
			      (!current->confirm || current->confirm(current)));
}

int cancel_check(struct error *err)
{
	return cancel_requested() ? error_set(err, -EINTR, "interrupted") : 0;
}

static struct timespec to_timespec(int64_t ms)
{
	return (struct timespec){ ms / 1000, ms % 1000 * 1000000 };
}

int cancel_wait(pthread_cond_t *cond, pthread_mutex_t *lock, struct error *err)
{
	struct timespec until = to_timespec(clock_wall_ms() + POLL_MS);

	pthread_cond_timedwait(cond, lock, &until);
	return cancel_check(err);
}

int cancel_sleep(int64_t duration_ms, struct error *err)
{
	for (; duration_ms > 0; duration_ms -= POLL_MS) {
		struct timespec step = to_timespec(MIN(duration_ms, POLL_MS));

		TRY(cancel_check(err));
		nanosleep(&step, NULL);
	}
	return 0;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
	return read_clock(CLOCK_REALTIME);
}
