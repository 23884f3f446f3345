#include "cache/cache.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define FIRST_BUCKETS 64
#define WAIT_POLL_NS 20000000
/* The cache is too small if it evicts one value this often within this time. */
#define MANY_EVICTIONS 5
#define GHOST_MS 120000
#define GHOSTS 256

struct cache_entry {
	struct cache *cache;
	struct cache_key key;
	struct cache_value value;

	/* Guarded by the cache's lock. */
	struct cache_entry *chain; /* in a bucket, or among the doomed */
	struct cache_entry *older, *newer; /* while listed and not held */
	int64_t used_ms;
	size_t holds;
	bool listed; /* a lookup can find it */
	bool loading;
	bool is_passed; /* see cache_pass_by() */
};

/* What is remembered of an evicted value. */
struct ghost {
	uint64_t key, rank;
	int64_t until_ms;
	unsigned evictions;
};

struct cache {
	struct cache_settings settings;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t loaded;
	struct cache_entry **buckets;
	size_t bucket_count;
	struct cache_entry idle;    /* a ring: `newer` of this is the oldest */
	struct cache_entry *doomed; /* to destroy once unlocked */
	struct cache_stats stats;
	struct ghost ghosts[GHOSTS];
	bool is_too_small; /* to tell once unlocked */
};

static size_t charge(const struct cache_entry *entry)
{
	return sizeof(*entry) + entry->value.bytes;
}

/* Such a value goes first, rather than pushing out all else. */
static bool is_oversized(const struct cache_entry *entry)
{
	return charge(entry) > entry->cache->settings.max_bytes;
}

static int64_t now_ms(const struct cache *cache)
{
	return cache->settings.expiry_ms ? cache->settings.now_ms() : 0;
}

static struct cache_entry **find(struct cache *cache, struct cache_key key)
{
	struct cache_entry **link =
		&cache->buckets[key.low & (cache->bucket_count - 1)];

	while (*link &&
	       ((*link)->key.low != key.low || (*link)->key.high != key.high))
		link = &(*link)->chain;
	return link;
}

static void leave_ring(struct cache_entry *entry)
{
	entry->older->newer = entry->newer;
	entry->newer->older = entry->older;
}

static void doom(struct cache *cache, struct cache_entry *entry)
{
	entry->chain = cache->doomed;
	cache->doomed = entry;
}

static void unlist(struct cache *cache, struct cache_entry *entry)
{
	*find(cache, entry->key) = entry->chain;
	entry->listed = false;
	cache->stats.entries--;
	if (!entry->loading)
		cache->stats.bytes -= charge(entry);
	if (!entry->holds) {
		leave_ring(entry);
		doom(cache, entry);
	}
}

/* Destroys outside the lock, because a value may hold other entries. */
static void unlock(struct cache *cache)
{
	struct cache_entry *entry = cache->doomed;
	bool is_too_small = cache->is_too_small;

	cache->doomed = NULL;
	cache->is_too_small = false;
	pthread_mutex_unlock(&cache->lock);
	if (is_too_small)
		cache->settings.too_small();
	while (entry) {
		struct cache_entry *next = entry->chain;

		if (entry->value.destroy)
			entry->value.destroy(entry->value.data);
		free(entry);
		entry = next;
	}
}

/*
 * Ghosts are a sample of all that is evicted. A place goes to the lowest rank
 * and not to the latest, so a value keeps it however many others pass by, and a
 * large one is likelier to have it.
 */
static void note_eviction(struct cache *cache, const struct cache_entry *entry)
{
	struct ghost *ghost = &cache->ghosts[entry->key.low % GHOSTS];
	uint64_t rank = entry->key.high / charge(entry);
	int64_t now = cache->settings.now_ms();

	if (now >= ghost->until_ms ||
	    (ghost->key != entry->key.high && rank < ghost->rank))
		*ghost =
			(struct ghost){ entry->key.high, rank, now + GHOST_MS };
	if (ghost->key == entry->key.high &&
	    ++ghost->evictions == MANY_EVICTIONS)
		cache->is_too_small = true;
}

static void evict(struct cache *cache)
{
	int64_t expiry_ms = cache->settings.expiry_ms, now = now_ms(cache);

	while (cache->idle.newer != &cache->idle) {
		struct cache_entry *oldest = cache->idle.newer;

		/* A difference, as a sum would overflow at INT64_MAX. */
		if (cache->stats.bytes <= cache->settings.max_bytes &&
		    !(expiry_ms && now - oldest->used_ms >= expiry_ms))
			break;
		if (cache->settings.too_small && !oldest->value.is_slight &&
		    cache->stats.bytes > cache->settings.max_bytes)
			note_eviction(cache, oldest);
		unlist(cache, oldest);
		cache->stats.evictions++;
	}
}

/* Longer chains are the only cost of failing to grow. */
static void grow(struct cache *cache)
{
	size_t count = cache->bucket_count * 2;
	struct cache_entry **buckets =
		calloc(count, sizeof(struct cache_entry *));

	if (!buckets)
		return;
	for (size_t i = 0; i < cache->bucket_count; i++) {
		while (cache->buckets[i]) {
			struct cache_entry *entry = cache->buckets[i];

			cache->buckets[i] = entry->chain;
			entry->chain = buckets[entry->key.low & (count - 1)];
			buckets[entry->key.low & (count - 1)] = entry;
		}
	}
	free(cache->buckets);
	cache->buckets = buckets;
	cache->bucket_count = count;
}

struct cache *cache_new(struct cache_settings settings)
{
	struct cache *cache = calloc(1, sizeof(*cache));

	if (!cache)
		return NULL;
	cache->bucket_count = FIRST_BUCKETS;
	cache->buckets = calloc(FIRST_BUCKETS, sizeof(struct cache_entry *));
	if (!cache->buckets) {
		free(cache);
		return NULL;
	}
	cache->settings = settings;
	cache->idle.older = cache->idle.newer = &cache->idle;
	/* It is held for less time than it would take to fall asleep. */
	cache->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	pthread_cond_init(&cache->loaded, NULL);
	return cache;
}

void cache_free(struct cache *cache)
{
	if (!cache)
		return;
	cache_invalidate_all(cache);
	pthread_cond_destroy(&cache->loaded);
	pthread_mutex_destroy(&cache->lock);
	free(cache->buckets);
	free(cache);
}

static struct cache_entry *hit(struct cache *cache, struct cache_entry *entry)
{
	if (!entry->holds++)
		leave_ring(entry);
	entry->is_passed = false;
	cache->stats.hits++;
	return entry;
}

static void await_load(struct cache *cache)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += WAIT_POLL_NS;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	pthread_cond_clockwait(&cache->loaded, &cache->lock, CLOCK_MONOTONIC,
			       &until);
}

/* Enters and leaves with the lock held. */
static int load(struct cache *cache, struct cache_key key,
		const struct cache_loader *loader, struct cache_entry **out)
{
	struct cache_entry *entry = malloc(sizeof(*entry));
	struct cache_value value = { 0 };
	int rc;

	if (!entry)
		return -ENOMEM;
	*entry = (struct cache_entry){
		.cache = cache,
		.key = key,
		.holds = 1,
		.listed = true,
		.loading = true,
	};
	*find(cache, key) = entry;
	cache->stats.misses++;
	if (++cache->stats.entries > cache->bucket_count)
		grow(cache);

	unlock(cache);
	rc = loader->load(loader->context, &value);
	pthread_mutex_lock(&cache->lock);

	pthread_cond_broadcast(&cache->loaded);
	if (entry->listed && (rc < 0 || value.bypass))
		unlist(cache, entry);
	if (rc < 0) {
		doom(cache, entry);
		return rc;
	}
	entry->value = value;
	entry->loading = false;
	if (entry->listed)
		cache->stats.bytes += charge(entry);
	if (!is_oversized(entry))
		evict(cache);
	*out = entry;
	return 0;
}

int cache_get(struct cache *cache, struct cache_key key,
	      const struct cache_loader *loader, struct cache_entry **out)
{
	struct cache_entry *entry;
	int rc = 0;

	pthread_mutex_lock(&cache->lock);
	evict(cache);
	while (rc == 0 && (entry = *find(cache, key)) && entry->loading) {
		await_load(cache);
		if (loader->give_up)
			rc = loader->give_up(loader->context);
	}
	if (rc == 0 && entry)
		*out = hit(cache, entry);
	else if (rc == 0)
		rc = load(cache, key, loader, out);
	unlock(cache);
	return rc;
}

struct cache_entry *cache_peek(struct cache *cache, struct cache_key key)
{
	struct cache_entry *entry;

	pthread_mutex_lock(&cache->lock);
	evict(cache);
	entry = *find(cache, key);
	entry = entry && !entry->loading ? hit(cache, entry) : NULL;
	unlock(cache);
	return entry;
}

void *cache_data(const struct cache_entry *entry)
{
	return entry->value.data;
}

void cache_hold(struct cache_entry *entry)
{
	pthread_mutex_lock(&entry->cache->lock);
	entry->holds++;
	pthread_mutex_unlock(&entry->cache->lock);
}

void cache_resize(struct cache_entry *entry, size_t bytes)
{
	struct cache *cache = entry->cache;

	pthread_mutex_lock(&cache->lock);
	if (entry->listed)
		cache->stats.bytes =
			cache->stats.bytes - entry->value.bytes + bytes;
	entry->value.bytes = bytes;
	evict(cache);
	unlock(cache);
}

void cache_pass_by(struct cache_entry *entry)
{
	pthread_mutex_lock(&entry->cache->lock);
	entry->is_passed = true;
	pthread_mutex_unlock(&entry->cache->lock);
}

static void join_ring(struct cache *cache, struct cache_entry *entry)
{
	struct cache_entry *older =
		is_oversized(entry) ? &cache->idle : cache->idle.older;

	entry->used_ms = now_ms(cache);
	entry->older = older;
	entry->newer = older->newer;
	older->newer->older = entry;
	older->newer = entry;
}

void cache_release(struct cache_entry *entry)
{
	struct cache *cache;

	if (!entry)
		return;
	cache = entry->cache;
	pthread_mutex_lock(&cache->lock);
	if (entry->holds == 1 && entry->listed && entry->is_passed)
		unlist(cache, entry);
	if (--entry->holds == 0) {
		if (entry->listed)
			join_ring(cache, entry);
		else
			doom(cache, entry);
		evict(cache);
	}
	unlock(cache);
}

void cache_invalidate(struct cache *cache, struct cache_key key)
{
	struct cache_entry *entry;

	pthread_mutex_lock(&cache->lock);
	entry = *find(cache, key);
	if (entry)
		unlist(cache, entry);
	unlock(cache);
}

void cache_invalidate_all(struct cache *cache)
{
	pthread_mutex_lock(&cache->lock);
	for (size_t i = 0; i < cache->bucket_count; i++)
		while (cache->buckets[i])
			unlist(cache, cache->buckets[i]);
	unlock(cache);
}

void cache_expire(struct cache *cache)
{
	pthread_mutex_lock(&cache->lock);
	evict(cache);
	unlock(cache);
}

struct cache_stats cache_stats(struct cache *cache)
{
	struct cache_stats stats;

	pthread_mutex_lock(&cache->lock);
	evict(cache);
	stats = cache->stats;
	unlock(cache);
	return stats;
}
