#include "model/base/memo.h"

#include <stdlib.h>

#include "model/base/cancel.h"
#include "model/base/vector.h"

struct request {
	const struct memo_kind *kind;
	const void *input;
	struct error *err;
	bool explained; /* `err` says why it failed */
};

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

static int load(void *context, struct cache_value *value)
{
	struct request *request = context;
	struct memo *memo = calloc(1, request->kind->struct_bytes);
	int rc;

	if (!memo)
		return -ENOMEM;
	memo->kind = request->kind;
	request->explained = true;
	rc = request->kind->build(memo, request->input, request->err);
	if (rc < 0) {
		destroy(memo);
		return rc;
	}
	*value = (struct cache_value){
		.data = memo,
		.bytes = request->kind->struct_bytes + memo->bytes,
		.destroy = destroy,
		.bypass = memo->bypass,
	};
	return 0;
}

static int give_up(void *context)
{
	return cancel_check(((struct request *)context)->err);
}

int memo_get(struct cache *cache, const struct memo_kind *kind,
	     struct digest key, const void *input, void *out, struct error *err)
{
	struct request request = { kind, input, err, false };
	const struct cache_loader loader = { load, give_up, &request };
	struct cache_entry *entry;
	int rc = cache_get(cache, key_for(kind, key), &loader, &entry);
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
