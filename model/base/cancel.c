#include "model/base/cancel.h"

#include <time.h>

#define POLL_MS 20
#define NS_PER_MS 1000000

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

int cancel_spend(uint64_t bytes, struct error *err)
{
	int64_t cost = (int64_t)MIN(bytes, INT32_MAX);

	if (cancel_is_frugal() &&
	    atomic_fetch_sub(current->allowance_bytes, cost) < cost)
		return error_set(err, -EDQUOT, "more work than it is worth");
	return 0;
}

bool cancel_is_frugal(void)
{
	return current && current->allowance_bytes;
}

int cancel_wait(pthread_cond_t *cond, pthread_mutex_t *lock, struct error *err)
{
	clock_wait(cond, lock, POLL_MS);
	return cancel_check(err);
}

int cancel_sleep(int64_t duration_ms, struct error *err)
{
	for (; duration_ms > 0; duration_ms -= POLL_MS) {
		struct timespec step =
			clock_timespec(MIN(duration_ms, POLL_MS));

		TRY(cancel_check(err));
		nanosleep(&step, NULL);
	}
	return 0;
}

static int64_t read_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

int64_t clock_steady_ns(void)
{
	return read_clock_ns(CLOCK_MONOTONIC);
}

int64_t clock_steady_ms(void)
{
	return clock_steady_ns() / NS_PER_MS;
}

int64_t clock_wall_ms(void)
{
	return read_clock_ns(CLOCK_REALTIME) / NS_PER_MS;
}

struct timespec clock_timespec(int64_t ms)
{
	return (struct timespec){ ms / 1000, ms % 1000 * NS_PER_MS };
}

bool clock_wait(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t most_ms)
{
	struct timespec until = clock_timespec(clock_steady_ms() + most_ms);

	return pthread_cond_clockwait(cond, lock, CLOCK_MONOTONIC, &until) == 0;
}
