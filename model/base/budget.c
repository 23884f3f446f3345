#include "model/base/budget.h"

#include <assert.h>
#include <stdatomic.h>

/* Two listings of remote manifests at full speed, or four scans. */
#define WAITING_THREADS 64
/* Enough that a few tables whose storage hangs do not hold up the rest. */
#define REFRESHING_THREADS 16

static struct {
	atomic_size_t limit, used, users;
} pools[RESOURCE_KINDS] = {
	[BUDGET_WAITING_THREADS] = { .limit = WAITING_THREADS },
	[BUDGET_REFRESHING_THREADS] = { .limit = REFRESHING_THREADS },
};

void budget_set(size_t memory_bytes, size_t threads)
{
	pools[BUDGET_FETCHED_BYTES].limit = memory_bytes / 2;
	pools[BUDGET_QUEUED_BYTES].limit = memory_bytes / 8;
	pools[BUDGET_STRIDE_BYTES].limit = memory_bytes / 8;
	pools[BUDGET_SPOOLED_BYTES].limit = memory_bytes / 4;
	pools[BUDGET_WORKING_THREADS].limit = threads;
}

size_t budget_limit(enum resource resource)
{
	return pools[resource].limit;
}

size_t budget_used(enum resource resource)
{
	return pools[resource].used;
}

static size_t left_after(enum resource resource, size_t used)
{
	size_t limit = budget_limit(resource);

	return limit - MIN(used, limit);
}

size_t budget_left(enum resource resource)
{
	return left_after(resource, budget_used(resource));
}

size_t budget_take(enum resource resource, size_t least, size_t most)
{
	size_t used = budget_used(resource), amount;

	assert(least <= most);
	do {
		size_t left = left_after(resource, used);

		amount = MAX(MIN(left, most), least);
	} while (amount && !atomic_compare_exchange_weak(&pools[resource].used,
							 &used, used + amount));
	return amount;
}

static void subtract(atomic_size_t *count, size_t amount)
{
	assert(*count >= amount);
	*count -= amount;
}

void budget_give(enum resource resource, size_t amount)
{
	subtract(&pools[resource].used, amount);
}

void budget_join(enum resource resource)
{
	pools[resource].users++;
}

void budget_leave(enum resource resource)
{
	subtract(&pools[resource].users, 1);
}

size_t budget_share(enum resource resource)
{
	size_t limit = budget_limit(resource), users = pools[resource].users;

	return users > 1 ? (limit + users - 1) / users : limit;
}
