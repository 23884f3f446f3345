#include "model/scan/changelog.h"

#include <assert.h>

#include "model/base/cancel.h"
#include "model/base/parallel.h"
#include "model/scan/diff_match.h"
#include "model/scan/step.h"
#include "model/scan/updates.h"

/*
 * A stretch costs its own commits, and once whatever they delete from. Starting
 * small keeps `head` quick, and growing fast keeps the sum of the latter within
 * a small multiple of the table.
 */
#define FIRST_ALLOWANCE_BYTES MIB
#define GROWTH 8
#define STRETCHES_IN_MEMORY 4 /* of the largest */
#define BRIEF_STRETCHES_IN_MEMORY 16
#define MOST_RUN_STEPS 16
#define LEAST_STEP_BYTES (2 * KIB)
/* The budget is to blame once it has made this many read old keys again. */
#define MANY_STRETCHES 16

/* Commits that are planned together. A memo. */
struct stretch {
	struct scan scan;
	size_t count;
	bool read_old_keys;
};

/* Some of a stretch's commits. A memo, though none is kept. */
struct excerpt {
	struct scan scan;
	const struct stretch *stretch;
};

struct excerpt_query {
	const struct stretch *stretch;
	size_t start, end;
};

struct loader {
	const struct changelog *walk;
	size_t start, count, allowance_bytes;
	struct step *steps;
	size_t run_steps; /* that one thread loads in a row */
	atomic_size_t loaded_bytes;
	atomic_bool is_full;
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

/*
 * A compaction changes no row, unless it wrote them under another schema, or
 * the question is where they are.
 */
static bool only_rewrites(const struct changelog *walk,
			  const struct diff_query *diff)
{
	struct snapshot_details commit;

	if (!diff->from || walk->query.is_gross ||
	    (diff->selection && diff->selection->uses_place))
		return false;
	commit = snapshot_details(diff->to);
	return span_is(jscan_get(commit.summary, "operation"), "\"replace\"") &&
	       commit.schema_id != UNKNOWN &&
	       commit.schema_id == snapshot_details(diff->from).schema_id;
}

static struct diff_query diff_of(const struct changelog *walk, size_t commit)
{
	return (struct diff_query){
		.context = walk->query.metadata->context,
		.from = changelog_parent(walk, commit),
		.to = walk->commits.items[commit],
		.schema = walk->query.schema,
		.selection = selection_unpaired(walk->query.selection),
	};
}

static void loader_release(struct loader *loader)
{
	for (size_t i = 0; loader->steps && i < loader->count; i++)
		step_release(&loader->steps[i]);
	free(loader->steps);
}

/*
 * What the steps up to that one may weigh. A short last stretch would read the
 * old files again for few commits, so the one before it grows to take them in.
 */
static size_t room_at(const struct loader *loader, size_t index)
{
	bool is_near_end = index >= loader->count - loader->count / 3;

	return loader->allowance_bytes +
	       (is_near_end ? loader->allowance_bytes / 2 : 0);
}

static int load_step(struct loader *loader, size_t index, struct error *err)
{
	struct step *step = &loader->steps[index];

	if (loader->loaded_bytes > room_at(loader, index))
		loader->is_full = true;
	if (index && loader->is_full)
		return 0;
	step->diff = diff_of(loader->walk, loader->start + index);
	step->keeps_rows = only_rewrites(loader->walk, &step->diff);
	TRY(step_load(step, err));
	loader->loaded_bytes += step_bytes(step);
	return 0;
}

static int load_run(void *context, size_t run, struct error *err)
{
	struct loader *loader = context;
	const size_t start = run * loader->run_steps;

	for (size_t i = start;
	     i < MIN(start + loader->run_steps, loader->count); i++)
		TRY(load_step(loader, i, err));
	return 0;
}

/*
 * A step needs its parent's list too, so threads that took every other step
 * would wait for each other. That pays only where the wait is for the network.
 */
static int load_steps(struct loader *loader,
		      const struct table_context *context, struct error *err)
{
	loader->run_steps =
		context->is_remote ?
			1 :
			MIN(loader->count / context->threads / 4 + 1,
			    MOST_RUN_STEPS);
	loader->steps = calloc(loader->count, sizeof(*loader->steps));
	if (!loader->steps)
		return error_memory(err);
	return parallel_for((loader->count - 1) / loader->run_steps + 1,
			    context->threads, load_run, loader, err);
}

/* Threads may have loaded a few too many, or left a gap. */
static size_t count_fitting(const struct loader *loader)
{
	size_t count = 1, bytes = step_bytes(loader->steps);

	for (; count < loader->count && loader->steps[count].diff.to; count++) {
		bytes += step_bytes(&loader->steps[count]);
		if (bytes > room_at(loader, count))
			break;
	}
	return count;
}

/*
 * A history that outgrows the cache would fill it with what is evicted before
 * a second walk gets there, and push out everything else.
 */
static void leave_no_trace(struct stretch *stretch, const struct loader *loader)
{
	stretch->scan.memo.bypass = true;
	for (size_t i = 0; i < stretch->count; i++)
		for (enum change change = CHANGE_DELETE;
		     change <= CHANGE_INSERT; change++)
			if (loader->steps[i].files[change])
				fileset_pass_by(loader->steps[i].files[change]);
}

static size_t memory_of(const struct changelog *walk)
{
	return walk->query.metadata->context->io.env->memory_bytes;
}

/* Judges by a stretch that has filled the walk's allowance. */
static bool outgrows_cache(const struct changelog *walk,
			   const struct stretch *sample)
{
	return walk->commits.count / sample->count * walk->allowance_bytes >=
	       memory_of(walk);
}

static int build(void *value, const void *input, struct error *err)
{
	SCOPED(loader_release)
	struct loader loader = *(const struct loader *)input;
	const struct diff_query first = diff_of(loader.walk, loader.start);
	struct stretch *stretch = value;
	int rc;

	scan_init(&stretch->scan, first.context, first.schema, first.selection);
	stretch->count = 1;
	if (only_rewrites(loader.walk, &first))
		return 0;
	TRY(load_steps(&loader, first.context, err));
	stretch->count = count_fitting(&loader);
	rc = steps_plan(&stretch->scan,
			(struct steps){ loader.steps, stretch->count,
					(uint32_t)loader.start },
			err);
	TRY(rc);
	stretch->read_old_keys = rc;
	if (!loader.walk->query.is_gross) {
		TRY(diff_match(&stretch->scan, err));
		TRY(updates_mark(&stretch->scan, loader.walk->query.selection,
				 err));
	}
	if (loader.allowance_bytes >=
		    memory_of(loader.walk) / BRIEF_STRETCHES_IN_MEMORY &&
	    loader.start + stretch->count < loader.walk->commits.count &&
	    outgrows_cache(loader.walk, stretch))
		leave_no_trace(stretch, &loader);
	scan_count_bytes(&stretch->scan);
	return 0;
}

static int get_stretch(struct changelog *walk, size_t start, struct error *err)
{
	static const struct memo_kind kind = { "stretch",
					       sizeof(struct stretch), build,
					       scan_clear };
	struct diff_query all = diff_of(walk, start);
	struct loader loader = {
		.walk = walk,
		.start = start,
		.count = MIN(walk->commits.count - start,
			     walk->allowance_bytes / LEAST_STEP_BYTES + 1),
		.allowance_bytes = walk->allowance_bytes,
	};
	struct digest key;

	if (!all.from)
		loader.count = 1;
	all.to = walk->commits.items[start + loader.count - 1];
	all.selection = walk->query.selection;
	key = diff_identity(&all);
	digest_add_number(&key, (int128_t)start * 2 + walk->query.is_gross);
	digest_add_number(&key, walk->allowance_bytes);
	walk->stretch_start = start;
	return memo_get(table_context_cache(all.context), &kind, key, &loader,
			&walk->stretch, err);
}

static bool only_appends(const struct stretch *stretch)
{
	for (size_t i = 0; i < stretch->scan.tasks.count; i++)
		if (stretch->scan.tasks.items[i].change != CHANGE_INSERT)
			return false;
	return !stretch->read_old_keys;
}

/* A long stretch that is neither kept nor saves any reading only takes room. */
static size_t largest_allowance(const struct changelog *walk)
{
	const bool is_brief = walk->stretch &&
			      outgrows_cache(walk, walk->stretch) &&
			      only_appends(walk->stretch);

	return memory_of(walk) /
	       (is_brief ? BRIEF_STRETCHES_IN_MEMORY : STRETCHES_IN_MEMORY);
}

static void set_allowance(struct changelog *walk, size_t commit)
{
	const size_t most = largest_allowance(walk);

	if (!walk->stretch ||
	    commit != walk->stretch_start + walk->stretch->count)
		walk->allowance_bytes = 0;
	else if (walk->allowance_bytes == most &&
		 walk->stretch->read_old_keys &&
		 ++walk->cramped_stretches == MANY_STRETCHES)
		environment_advise_memory();
	walk->allowance_bytes =
		MIN(MAX(walk->allowance_bytes * GROWTH, FIRST_ALLOWANCE_BYTES),
		    most);
}

static int move_to(struct changelog *walk, size_t commit, struct error *err)
{
	int rc;

	assert(commit < walk->commits.count);
	if (walk->stretch &&
	    commit - walk->stretch_start < walk->stretch->count)
		return 0;
	set_allowance(walk, commit);
	memo_drop(walk->stretch);
	walk->stretch = NULL;
	rc = get_stretch(walk, commit, err);
	if (rc >= 0 || rc == -ENOMEM || cancel_requested())
		return rc;
	/* The fault may be a later commit's, which must not hide this one. */
	walk->allowance_bytes = 0;
	return get_stretch(walk, commit, err);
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
	vector_release(&walk->commits);
}
