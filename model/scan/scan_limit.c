#include "model/scan/scan_limit.h"

#include "model/scan/scan_count.h"

struct limit_query {
	const struct scan *whole;
	uint64_t limit;
};

struct limiter {
	struct limit_query query;
	struct scan *scan;
	size_t last_task; /* of the whole, if `scan` has any */
};

static int keep_positions(void *context, size_t index,
			  const uint32_t *positions, size_t count,
			  struct error *err)
{
	struct limiter *l = context;
	struct scan *scan = l->scan;
	const struct scan_task *whole = &l->query.whole->tasks.items[index];
	struct scan_task *task;

	if (!scan->tasks.count || l->last_task != index)
		TRY(vector_add(&scan->tasks, err,
			       (struct scan_task){ .entry = whole->entry,
						   .commit = whole->commit,
						   .change = whole->change,
						   .revisit = true }));
	l->last_task = index;
	task = &scan->tasks.items[scan->tasks.count - 1];
	if (!task->only && !(task->only = roaring_bitmap_create()))
		return error_memory(err);
	count = MIN(count, l->query.limit - scan->row_count);
	roaring_bitmap_add_many(task->only, count, positions);
	scan->row_count += count;
	return scan->row_count < l->query.limit;
}

static int build(void *value, const void *input, struct error *err)
{
	struct limiter l = { *(const struct limit_query *)input, value };
	const struct scan *whole = l.query.whole;
	struct scan *scan = value;

	scan_init(scan, whole->context, whole->schema, whole->selection);
	scan->columns = whole->columns;
	scan->wanted = whole->wanted;
	scan->requires_nothing = whole->requires_nothing;
	scan->is_counted = true;
	TRY(memo_holds_add(&scan->held, memo_hold(whole), err));
	if (l.query.limit)
		TRY(scan_visit_positions(whole, keep_positions, &l, err));
	for (size_t i = 0; i < scan->tasks.count; i++)
		roaring_bitmap_run_optimize(scan->tasks.items[i].only);
	scan_count_bytes(scan);
	return 0;
}

int scan_limit(const struct scan **scan, uint64_t limit, struct error *err)
{
	static const struct memo_kind kind = { "first rows",
					       sizeof(struct scan), build,
					       scan_clear };
	const struct limit_query query = { .whole = *scan, .limit = limit };
	struct digest key = { 0 };

	if (limit == NO_LIMIT)
		return 0;
	/* The result holds the whole, so no other can take that address. */
	digest_add_number(&key, (uintptr_t)query.whole);
	digest_add_number(&key, limit);
	TRY(memo_get(table_context_cache(query.whole->context), &kind, key,
		     &query, scan, err));
	memo_drop(query.whole);
	return 0;
}
