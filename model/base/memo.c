#include "model/base/memo.h"

#include <assert.h>
#include <stdlib.h>

#include "model/base/cancel.h"
#include "model/base/failure.h"
#include "model/base/vector.h"

#define FAILURES_KEPT 64
/* How long work with an allowance waits for a build that may have none. */
#define FRUGAL_WAIT_NS 1000000000

struct request {
	const struct memo_kind *kind;
	const void *input;
	struct cache_key key;
	int64_t asked_ns;
	struct error *err;
	bool explained; /* `err` says why it failed */
};

/*
 * The latest failed builds. They are wanted only for a moment, and if one
 * displaces another, those who waited for that merely try for themselves.
 */
static pthread_mutex_t failures_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct failed_build {
	struct cache_key key;
	struct failure failure;
} failures[FAILURES_KEPT];

/* Readers race to store the same entry, hence the atomics. */
static struct cache_entry *entry_of(const void *value)
{
	return __atomic_load_n(&((const struct memo *)value)->entry,
			       __ATOMIC_RELAXED);
}

static void *value_of(struct cache_entry *entry)
{
	struct memo *memo = cache_data(entry);

	__atomic_store_n(&memo->entry, entry, __ATOMIC_RELAXED);
	return memo;
}

static struct cache_key key_for(const struct memo_kind *kind, struct digest key)
{
	digest_add_text(&key, kind->name);
	return (struct cache_key){ key.low, key.high };
}

static void destroy(void *value)
{
	struct memo *memo = value;

	if (memo->kind->clear)
		memo->kind->clear(value);
	free(value);
}

static int recall_failure(const struct request *request)
{
	const struct failed_build *last =
		&failures[request->key.low % FAILURES_KEPT];
	int rc = 0;

	pthread_mutex_lock(&failures_lock);
	if (!memcmp(&last->key, &request->key, sizeof(last->key)))
		rc = failure_recall(&last->failure, request->asked_ns,
				    request->err);
	pthread_mutex_unlock(&failures_lock);
	return rc;
}

static int note_failure(const struct request *request, int rc)
{
	struct failed_build build = { request->key };

	failure_note(&build.failure, request->asked_ns, rc, request->err);
	pthread_mutex_lock(&failures_lock);
	failures[request->key.low % FAILURES_KEPT] = build;
	pthread_mutex_unlock(&failures_lock);
	return rc;
}

static int load(void *context, struct cache_value *value)
{
	struct request *request = context;
	struct memo *memo;
	int rc;

	assert(request->kind->struct_bytes >= sizeof(*memo));
	request->explained = true;
	TRY(recall_failure(request));
	memo = calloc(1, request->kind->struct_bytes);
	if (!memo)
		return error_memory(request->err);
	memo->kind = request->kind;
	rc = request->kind->build(memo, request->input, request->err);
	if (rc < 0) {
		destroy(memo);
		return note_failure(request, rc);
	}
	*value = (struct cache_value){
		.data = memo,
		.bytes = request->kind->struct_bytes + memo->bytes,
		.destroy = destroy,
		.bypass = memo->bypass,
		.is_slight = memo->is_slight,
	};
	return 0;
}

static int give_up(void *context)
{
	const struct request *request = context;

	if (cancel_is_frugal() &&
	    clock_steady_ns() - request->asked_ns > FRUGAL_WAIT_NS)
		return cancel_spend(UINT64_MAX, request->err);
	return cancel_check(request->err);
}

int memo_get(struct cache *cache, const struct memo_kind *kind,
	     struct digest key, const void *input, void *out, struct error *err)
{
	struct request request = { .kind = kind,
				   .input = input,
				   .key = key_for(kind, key),
				   .asked_ns = clock_steady_ns(),
				   .err = err };
	const struct cache_loader loader = { load, give_up, &request };
	struct cache_entry *entry;
	int rc = cache_get(cache, request.key, &loader, &entry);
	void *value;

	if (rc < 0)
		return rc == -ENOMEM && !request.explained ? error_memory(err) :
							     rc;
	value = value_of(entry);
	memcpy(out, &value, sizeof(value));
	return 0;
}

void *memo_peek(struct cache *cache, const struct memo_kind *kind,
		struct digest key)
{
	struct cache_entry *entry = cache_peek(cache, key_for(kind, key));

	return entry ? value_of(entry) : NULL;
}

void memo_forget(struct cache *cache, const struct memo_kind *kind,
		 struct digest key)
{
	cache_invalidate(cache, key_for(kind, key));
}

void *memo_hold(const void *value)
{
	cache_hold(entry_of(value));
	return cache_data(entry_of(value));
}

void memo_resize(const void *value, size_t bytes)
{
	cache_resize(entry_of(value),
		     ((const struct memo *)value)->kind->struct_bytes + bytes);
}

void memo_pass_by(const void *value)
{
	cache_pass_by(entry_of(value));
}

void memo_drop(const void *value)
{
	if (value)
		cache_release(entry_of(value));
}

void memo_release(const void *pointer)
{
	const void *value;

	memcpy(&value, pointer, sizeof(value));
	memo_drop(value);
}

int memo_holds_add(struct memo_holds *holds, const void *value,
		   struct error *err)
{
	int rc = vector_add(holds, err, value);

	if (rc < 0)
		memo_drop(value);
	return rc;
}

void memo_holds_release(struct memo_holds *holds)
{
	for (size_t i = 0; i < holds->count; i++)
		memo_drop(holds->items[i]);
	vector_release(holds);
}
