/*
 * A cache bounded in bytes that forgets the least recently used. Safe from any
 * thread.
 *
 * A value is pinned while its entry is held: it is neither evicted nor freed,
 * even if that keeps the cache over its bound, so it exists once. Invalidation
 * hides a held value from later lookups, and frees it on its last release.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cache;
struct cache_entry;

/* Stands for everything that the value depends on. Must be well mixed. */
struct cache_key {
	uint64_t low;
	uint64_t high;
};

struct cache_value {
	void *data;
	size_t bytes;
	void (*destroy)(void *data); /* runs unlocked; may release entries */
	bool bypass;	/* hand it to the caller, and keep nothing */
	bool is_slight; /* making it again is no sign of a small cache */
};

struct cache_loader {
	/* Runs unlocked. A negative result goes to the caller as it is. */
	int (*load)(void *context, struct cache_value *value);
	/* Optional: polled while another thread loads. Negative gives up. */
	int (*give_up)(void *context);
	void *context;
};

struct cache_settings {
	size_t max_bytes;
	int64_t expiry_ms;	 /* since the last use; 0 for never */
	int64_t (*now_ms)(void); /* needed with an expiry, or with the next */
	/* Optional: told, unlocked, when the bound keeps evicting one value. */
	void (*too_small)(void);
};

struct cache_stats {
	uint64_t hits;
	uint64_t misses;
	uint64_t evictions;
	size_t bytes;
	size_t entries;
};

struct cache *cache_new(struct cache_settings settings);

/* No entry may be held, except by the cache's own values. Accepts NULL. */
void cache_free(struct cache *cache);

/*
 * Holds the entry for `key`, loading it if need be. Concurrent misses load
 * once. A failure is not kept: each waiter then tries for itself. Gives 0, a
 * loader's negative result, or -ENOMEM.
 */
int cache_get(struct cache *cache, struct cache_key key,
	      const struct cache_loader *loader, struct cache_entry **out);

/* Holds the entry if it is there, without waiting. Otherwise NULL. */
struct cache_entry *cache_peek(struct cache *cache, struct cache_key key);

void *cache_data(const struct cache_entry *entry);

/* Another hold on an entry that the caller holds. */
void cache_hold(struct cache_entry *entry);

/* Accounts for a held value that has grown or shrunk. */
void cache_resize(struct cache_entry *entry, size_t bytes);

/* Has a held value go with its last release, unless it is looked up first. */
void cache_pass_by(struct cache_entry *entry);

/* Accepts NULL. */
void cache_release(struct cache_entry *entry);

void cache_invalidate(struct cache *cache, struct cache_key key);
void cache_invalidate_all(struct cache *cache);

/* Frees what has expired. Lookups never give such a value in any case. */
void cache_expire(struct cache *cache);

struct cache_stats cache_stats(struct cache *cache);
