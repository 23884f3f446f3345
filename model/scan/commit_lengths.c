#include "model/scan/commit_lengths.h"

#include <pthread.h>

#include "model/base/digest_table.h"

struct commit_lengths {
	struct memo memo;
	pthread_mutex_t lock;
	/* By a commit and its parent: the length plus one. Under `lock`. */
	struct digest_table table;
};

static int build(void *value, const void *input, struct error *err)
{
	struct commit_lengths *lengths = value;

	(void)input;
	pthread_mutex_init(&lengths->lock, NULL);
	return digest_table_reserve(&lengths->table, 0, err);
}

static void clear(void *value)
{
	digest_table_release(&((struct commit_lengths *)value)->table);
}

int commit_lengths_get(const struct changelog *walk, int style,
		       struct commit_lengths **out, struct error *err)
{
	static const struct memo_kind kind = { "commit lengths",
					       sizeof(struct commit_lengths),
					       build, clear };
	const struct table_context *context = walk->query.metadata->context;
	struct digest key = context->identity;

	digest_add(&key, walk->query.schema->identity);
	digest_add(&key, selection_identity(walk->query.selection));
	digest_add_number(&key, style);
	return memo_get(table_context_cache(context), &kind, key, NULL, out,
			err);
}

/* A commit whose parent has expired inserts the whole table. */
static struct digest key_of(const struct changelog *walk, size_t commit)
{
	struct digest key = snapshot_identity(walk->commits.items[commit]);

	digest_add_number(&key, changelog_parent(walk, commit) != NULL);
	return key;
}

bool commit_lengths_recall(struct commit_lengths *lengths,
			   const struct changelog *walk, size_t commit,
			   uint64_t *bytes)
{
	struct digest key = key_of(walk, commit);
	uint64_t value;

	pthread_mutex_lock(&lengths->lock);
	value = digest_table_probe(&lengths->table, key)->value;
	pthread_mutex_unlock(&lengths->lock);
	*bytes = value - 1;
	return value;
}

int commit_lengths_note(struct commit_lengths *lengths,
			const struct changelog *walk, size_t commit,
			uint64_t bytes, struct error *err)
{
	struct digest_table *table = &lengths->table;
	struct digest key = key_of(walk, commit);
	size_t slots;
	int rc;

	pthread_mutex_lock(&lengths->lock);
	slots = table->slot_count;
	rc = digest_table_reserve(table, 1, err);
	if (rc == 0)
		digest_table_claim(table, key)->value = bytes + 1;
	if (slots != table->slot_count)
		memo_resize(lengths, table->slot_count * sizeof(*table->slots));
	pthread_mutex_unlock(&lengths->lock);
	return rc;
}
