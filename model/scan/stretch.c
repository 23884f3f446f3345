#include "model/scan/stretch.h"

#include "model/base/parallel.h"
#include "model/scan/diff_match.h"
#include "model/scan/step.h"
#include "model/scan/updates.h"

#define LEAST_STEP_BYTES (2 * KIB)
#define MOST_RUN_STEPS 16

struct loader {
	const struct changelog *walk;
	size_t start, count, allowance_bytes;
	struct step *steps;
	size_t run_steps; /* that one thread loads in a row */
	atomic_size_t loaded_bytes;
	atomic_bool is_full;
};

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
	if (step_renumbers(step))
		loader->is_full = true;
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
		if (bytes > room_at(loader, count) ||
		    step_renumbers(&loader->steps[count]))
			break;
	}
	return count;
}

bool stretches_outgrow_cache(const struct changelog *walk,
			     const struct stretch *sample)
{
	return walk->commits.count / sample->count * walk->allowance_bytes >=
	       changelog_memory(walk);
}

/*
 * A history that outgrows the cache would fill it with what is evicted before
 * a second walk gets there, and push out everything else.
 */
static bool is_passing(const struct loader *loader,
		       const struct stretch *stretch)
{
	const struct changelog *walk = loader->walk;

	return loader->allowance_bytes >=
		       changelog_memory(walk) / PASSING_STRETCHES_IN_MEMORY &&
	       loader->start + stretch->count < walk->commits.count &&
	       stretches_outgrow_cache(walk, stretch);
}

static int build(void *value, const void *input, struct error *err)
{
	SCOPED(loader_release)
	struct loader loader = *(const struct loader *)input;
	const struct changelog *walk = loader.walk;
	const struct diff_query first = diff_of(walk, loader.start);
	struct stretch *stretch = value;
	struct steps steps;

	scan_init(&stretch->scan, first.context, first.schema, first.selection);
	stretch->count = 1;
	/* Even a compaction must be read to learn if it gives rows new ids. */
	if (only_rewrites(walk, &first) &&
	    !(first.selection && first.selection->uses_lineage))
		return 0;
	TRY(load_steps(&loader, first.context, err));
	stretch->renumbers = step_renumbers(loader.steps);
	stretch->count = stretch->renumbers ? 1 : count_fitting(&loader);
	stretch->scan.memo.bypass = is_passing(&loader, stretch);
	steps = (struct steps){ .items = loader.steps,
				.count = stretch->count,
				.first_commit = (uint32_t)loader.start,
				.notebook = walk->notebook,
				.are_passing = stretch->scan.memo.bypass };
	TRY(steps_plan(&stretch->scan, steps, &stretch->old_files, err));
	if (!walk->query.is_gross) {
		TRY(diff_match(&stretch->scan, walk->notebook, err));
		TRY(updates_mark(&stretch->scan, walk->query.selection,
				 walk->notebook, err));
	}
	scan_count_bytes(&stretch->scan);
	return 0;
}

int stretch_get(const struct changelog *walk, size_t start,
		const struct stretch **out, struct error *err)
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
	return memo_get(table_context_cache(all.context), &kind, key, &loader,
			out, err);
}
