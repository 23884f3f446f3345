#include "model/scan/changelog.h"

#include <assert.h>

#include "model/base/cancel.h"
#include "model/scan/stretch.h"

/*
 * A stretch costs its own commits, and once whatever they delete from. Starting
 * small keeps `head` quick, and growing fast keeps the sum of the latter within
 * a small multiple of the table.
 */
#define FIRST_ALLOWANCE_BYTES MIB
#define GROWTH 8
#define STRETCHES_IN_MEMORY 4 /* of the largest */
/* The budget is to blame once it has made this many read old keys again. */
#define MANY_STRETCHES 16
#define NOTED_STRETCHES_AS_ONE 4 /* as notes are far cheaper than files */
#define NOTEBOOK_MEMORIES 16	 /* its size on disk, in units of `memory=` */

/* Some of a stretch's commits. A memo, though none is kept. */
struct excerpt {
	struct scan scan;
	const struct stretch *stretch;
};

struct excerpt_query {
	const struct stretch *stretch;
	size_t start, end;
};

int changelog_open(struct changelog *walk, const struct changelog_query *query,
		   struct error *err)
{
	struct snapshot_list *commits = &walk->commits;
	struct fork fork;
	size_t left_out;

	walk->query = *query;
	TRY(metadata_ancestry(query->metadata, query->last, commits, err));
	if (!query->except)
		return 0;
	TRY(metadata_fork(query->metadata, query->except, query->last, &fork,
			  err));
	left_out = commits->count - fork.second_ahead;
	if (!left_out)
		return 0;
	walk->base = commits->items[left_out - 1];
	commits->count -= left_out;
	memmove(commits->items, commits->items + left_out,
		commits->count * sizeof(*commits->items));
	return 0;
}

static bool only_appends(const struct stretch *stretch)
{
	for (size_t i = 0; i < stretch->scan.tasks.count; i++)
		if (stretch->scan.tasks.items[i].change != CHANGE_INSERT)
			return false;
	return !stretch->old_files;
}

/* Gives whether the last stretch was as large as the next one is allowed. */
static bool grow_allowance(struct changelog *walk)
{
	const size_t before = walk->allowance_bytes;
	/* A long one that is neither kept nor saves reading only takes room. */
	const bool is_brief = stretches_outgrow_cache(walk, walk->stretch) &&
			      only_appends(walk->stretch);
	const size_t most =
		changelog_memory(walk) /
		(is_brief ? PASSING_STRETCHES_IN_MEMORY : STRETCHES_IN_MEMORY);

	walk->allowance_bytes =
		MIN(MAX(before * GROWTH, FIRST_ALLOWANCE_BYTES), most);
	return before == most;
}

/* Decides how the stretch that starts at `commit` is to be planned. */
static int prepare(struct changelog *walk, size_t commit, struct error *err)
{
	const struct stretch *last = walk->stretch;
	const size_t memory_bytes = changelog_memory(walk);

	if (!last || commit != walk->stretch_start + last->count) {
		walk->allowance_bytes = MIN(FIRST_ALLOWANCE_BYTES,
					    memory_bytes / STRETCHES_IN_MEMORY);
		return 0;
	}
	if (!grow_allowance(walk) || !last->old_files)
		return 0;
	walk->rereading += walk->notebook && notebook_sufficed(walk->notebook) ?
				   1 :
				   NOTED_STRETCHES_AS_ONE;
	if (walk->rereading >= MANY_STRETCHES * NOTED_STRETCHES_AS_ONE)
		environment_advise_memory();
	/* Notes pay if old files are most of the work, and will be again. */
	if (walk->notebook || last->old_files <= last->count ||
	    walk->commits.count - commit <= last->count)
		return 0;
	return notebook_new(&walk->notebook, memory_bytes * NOTEBOOK_MEMORIES,
			    err);
}

static int move_to(struct changelog *walk, size_t commit, struct error *err)
{
	const struct stretch *stretch;
	int rc;

	assert(commit < walk->commits.count);
	if (walk->stretch &&
	    commit - walk->stretch_start < walk->stretch->count)
		return 0;
	TRY(prepare(walk, commit, err));
	memo_drop(walk->stretch);
	walk->stretch = NULL;
	walk->stretch_start = commit;
	rc = stretch_get(walk, commit, &stretch, err);
	/* The fault may be a later commit's, which must not hide this one. */
	if (rc < 0 && rc != -ENOMEM && !cancel_requested()) {
		walk->allowance_bytes = 0;
		rc = stretch_get(walk, commit, &stretch, err);
	}
	TRY(rc);
	walk->stretch = stretch;
	return 0;
}

bool changelog_renumbers(const struct changelog *walk)
{
	return walk->stretch->renumbers;
}

size_t changelog_first_task(const struct scan *scan, size_t commit)
{
	size_t low = 0, high = scan->tasks.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (scan->tasks.items[middle].commit < commit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* It holds the stretch, whose tasks it borrows. */
static int build_excerpt(void *value, const void *input, struct error *err)
{
	const struct excerpt_query *query = input;
	const struct scan *whole = &query->stretch->scan;
	size_t first = changelog_first_task(whole, query->start);
	struct excerpt *excerpt = value;
	struct memo memo = excerpt->scan.memo;

	(void)err;
	excerpt->stretch = memo_hold(query->stretch);
	excerpt->scan = scan_without_tasks(whole);
	excerpt->scan.memo = memo;
	excerpt->scan.memo.bypass = true;
	excerpt->scan.tasks.count =
		changelog_first_task(whole, query->end) - first;
	if (excerpt->scan.tasks.count)
		excerpt->scan.tasks.items = whole->tasks.items + first;
	return 0;
}

static void clear_excerpt(void *value)
{
	memo_drop(((struct excerpt *)value)->stretch);
}

static int get_excerpt(struct excerpt_query query, const struct scan **out,
		       struct error *err)
{
	static const struct memo_kind kind = { "excerpt",
					       sizeof(struct excerpt),
					       build_excerpt, clear_excerpt };

	return memo_get(
		table_context_cache(query.stretch->scan.context), &kind,
		digest_of((struct span){ (const char *)&query, sizeof(query) }),
		&query, out, err);
}

int changelog_plan_one(struct changelog *walk, size_t commit,
		       const struct scan **out, struct error *err)
{
	TRY(move_to(walk, commit, err));
	return get_excerpt(
		(struct excerpt_query){ walk->stretch, commit, commit + 1 },
		out, err);
}

int changelog_plan(struct changelog *walk, size_t commit,
		   const struct scan **out, size_t *end, struct error *err)
{
	TRY(move_to(walk, commit, err));
	*end = walk->stretch_start + walk->stretch->count;
	return get_excerpt(
		(struct excerpt_query){ walk->stretch, commit, *end }, out,
		err);
}

void changelog_release(struct changelog *walk)
{
	memo_drop(walk->stretch);
	notebook_free(walk->notebook);
	vector_release(&walk->commits);
}
