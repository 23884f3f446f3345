/*
 * A walk along an ancestry that gives what each commit changed: the same rows,
 * in the same order, as the diff from its parent. It plans many commits at
 * once, more of them the further it has come, so going forward costs about
 * what the commits themselves wrote. It can start at any commit, and jump.
 * One thread at a time may use it.
 */
#pragma once

#include "model/scan/notebook.h"
#include "model/table/metadata.h"

/* All that it points to must outlive the walk. */
struct changelog_query {
	const struct metadata *metadata;
	const struct snapshot *last; /* NULL has no commits */
	/* Optional: leaves out this snapshot and its ancestors. */
	const struct snapshot *except;
	const struct schema *schema;	   /* one of the context's */
	const struct selection *selection; /* optional */
	/*
	 * Spares the reading that it takes to cancel a row that a commit
	 * deletes against an equal one that it inserts. Both are then given,
	 * and so are the rows that a compaction moves.
	 */
	bool is_gross;
	/* Its reader keeps a plan while the next one is made. */
	bool overlaps;
};

/* Starts zeroed. */
struct changelog {
	struct changelog_query query;
	struct snapshot_list commits; /* oldest first */
	/* The parent of the first. If NULL, that inserts all of its rows. */
	const struct snapshot *base;

	const struct stretch *stretch; /* the commits that are planned */
	size_t stretch_start;
	size_t allowance_bytes;
	size_t rereading; /* a tally of what more memory would have spared */
	/* NULL until the walk keeps coming back to old files. For its sinks. */
	struct notebook *notebook;
};

/*
 * The part of `memory=` by which a plan's size is reckoned. A finished plan
 * takes about half of what one takes while it is made.
 */
static inline size_t changelog_memory(const struct changelog *walk)
{
	size_t all = walk->query.metadata->context->io.env->memory_bytes;

	return walk->query.overlaps ? all / 3 * 2 : all;
}

/* Lists the commits, and reads no file. */
MUST_CHECK int changelog_open(struct changelog *walk,
			      const struct changelog_query *query,
			      struct error *err);

/* The snapshot that a commit's changes start from, or NULL. */
static inline const struct snapshot *
changelog_parent(const struct changelog *walk, size_t commit)
{
	return commit ? walk->commits.items[commit - 1] : walk->base;
}

/*
 * Holds the changes of the commit at that place in `commits`, until
 * memo_drop(): its deletes, and then its inserts.
 */
MUST_CHECK int changelog_plan_one(struct changelog *walk, size_t commit,
				  const struct scan **out, struct error *err);

/*
 * Likewise, for that commit and as many later ones as are planned with it, up
 * to *end. Each task's `commit` is a place in `commits`. One merged pipeline
 * (merged_pipeline.h) over these reads ahead across commits, and opens a file
 * once however many of them delete from it, so it is the fast way.
 */
MUST_CHECK int changelog_plan(struct changelog *walk, size_t commit,
			      const struct scan **out, size_t *end,
			      struct error *err);

/* Whether the latest plan is of a commit that gives old rows new ids. */
bool changelog_renumbers(const struct changelog *walk);

/* Where in such a plan the tasks of that commit, or of any later, start. */
size_t changelog_first_task(const struct scan *scan, size_t commit);

void changelog_release(struct changelog *walk);
