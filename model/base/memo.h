/*
 * The model's way into a cache: values computed once, and shared.
 *
 * Every such value begins with a `struct memo`, so the value's own pointer is
 * all that a holder needs. It is immutable unless its type says otherwise.
 */
#pragma once

#include "cache/cache.h"
#include "model/base/error.h"
#include "model/base/hash.h"

struct memo {
	struct cache_entry *entry;
	const struct memo_kind *kind;
	size_t bytes;	/* owned beyond the struct itself; set by build() */
	bool bypass;	/* set by build() if the value is not to be kept */
	bool is_slight; /* likewise, if building it again reads nothing */
};

struct memo_kind {
	const char *name; /* keeps the keys of different kinds apart */
	size_t struct_bytes;
	/* Fills a zeroed value. */
	int (*build)(void *value, const void *input, struct error *err);
	/* Optional. Frees what the value owns, also after a failed build. */
	void (*clear)(void *value);
};

/*
 * Holds the value for `key`, which must cover all of `input` that the value
 * depends on. `out` is the address of a pointer to the value's type. Threads
 * that ask together share one build, and its failure.
 */
MUST_CHECK int memo_get(struct cache *cache, const struct memo_kind *kind,
			struct digest key, const void *input, void *out,
			struct error *err);

/* Holds the value if it is there already. Otherwise NULL. */
void *memo_peek(struct cache *cache, const struct memo_kind *kind,
		struct digest key);

void memo_forget(struct cache *cache, const struct memo_kind *kind,
		 struct digest key);

/* Another hold on a value. Gives its argument. */
void *memo_hold(const void *value);

/* For a value that grows: says what it now owns. */
void memo_resize(const void *value, size_t bytes);

/* Says of a held value that it is not worth keeping once it is dropped. */
void memo_pass_by(const void *value);

/* Accepts NULL. */
void memo_drop(const void *value);

/* As memo_drop(), given the pointer's address: for SCOPED. */
void memo_release(const void *pointer);

/* Memos that are held together. Starts zeroed. */
struct memo_holds {
	const void **items;
	size_t count, capacity;
};

/* Takes over the hold, also on failure. */
MUST_CHECK int memo_holds_add(struct memo_holds *holds, const void *value,
			      struct error *err);
void memo_holds_release(struct memo_holds *holds);
