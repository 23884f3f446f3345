#include "model/scan/cohorts.h"

#include "model/scan/diff.h"
#include "model/scan/merged_pipeline.h"

/* All the live rows of a data file have been so since one commit. */
struct file_life {
	uint32_t birth;
	uint32_t copies; /* a snapshot can list a file twice */
	/*
	 * The commit in hand adds to its rows, so those before must be closed.
	 */
	bool starts_anew;
};

/* Tasks to measure, with the commits that the rows of each are in. */
struct errand {
	struct scan scan;
	VECTOR(struct cohort) lives;
	struct notebook *notebook; /* if its files may be met again */
};

struct census {
	struct ledger *ledger;
	struct changelog *walk;
	struct map files; /* by their entries' identities; numbers `lives` */
	VECTOR(struct file_life) lives;
};

static void census_release(struct census *c)
{
	map_release(&c->files);
	vector_release(&c->lives);
}

static void errand_release(struct errand *errand)
{
	vector_release(&errand->scan.tasks);
	vector_release(&errand->lives);
}

/* Valid until the next call. */
static int life_of(struct census *c, const struct manifest_entry *entry,
		   struct file_life **out, struct error *err)
{
	struct digest identity = manifest_entry_identity(entry);
	size_t index;
	int is_new = map_add(&c->files, digest_span(&identity), &index, err);

	TRY(is_new);
	if (is_new)
		TRY(vector_add(&c->lives, err, (struct file_life){ 0 }));
	*out = &c->lives.items[index];
	return 0;
}

static int errand_add(struct errand *errand, const struct scan_task *task,
		      uint32_t birth, uint32_t death, struct error *err)
{
	if (birth >= death)
		return 0;
	TRY(vector_add(&errand->scan.tasks, err, *task));
	return vector_add(&errand->lives, err, (struct cohort){ birth, death });
}

static int errand_run(struct census *c, struct errand *errand,
		      struct error *err)
{
	SCOPED(merged_pipeline_release) struct merged_pipeline *pipeline = NULL;
	const struct field *columns = c->ledger->columns;
	const struct scan_sink sink = figures_sink(columns, errand->notebook);
	struct scan_chunk chunk = { 0 };
	int rc = 0;

	if (!errand->lives.count)
		return 0;
	errand->scan.columns.child_count = errand->scan.wanted.child_count =
		columns->child_count;
	TRY(merged_pipeline_new(&pipeline, &errand->scan,
				(struct scan_position){ 0 }, sink, err));
	while (rc >= 0 &&
	       (rc = merged_pipeline_next(pipeline, &chunk, err)) > 0)
		rc = ledger_enter(c->ledger,
				  errand->lives.items[chunk.start.task],
				  buffer_span(&chunk.bytes), err);
	buffer_release(&chunk.bytes);
	return rc;
}

static struct diff_query all_rows_before(const struct census *c, size_t commit)
{
	const struct changelog_query *query = &c->walk->query;

	return (struct diff_query){ .context = query->metadata->context,
				    .to = changelog_parent(c->walk, commit),
				    .schema = query->schema,
				    .selection = query->selection };
}

/* Ends the rows of files that start anew at `death`, or at the end of all. */
static int close_files(struct census *c, uint32_t death, struct error *err)
{
	const struct diff_query query = all_rows_before(c, death);
	SCOPED(memo_release) const struct scan *scan = NULL;
	SCOPED(errand_release) struct errand errand = { 0 };
	struct file_life *life;

	TRY(diff_get(&query, &scan, err));
	errand.scan = scan_without_tasks(scan);
	for (size_t i = 0; i < scan->tasks.count; i++) {
		TRY(life_of(c, scan->tasks.items[i].entry, &life, err));
		if (life->starts_anew || death == c->walk->commits.count)
			TRY(errand_add(&errand, &scan->tasks.items[i],
				       life->birth, death, err));
	}
	return errand_run(c, &errand, err);
}

/*
 * Rows can also join a file that is live, when deletes are withdrawn or it is
 * listed again. Its old rows then end with that commit, and all begin anew.
 */
static int note_births(struct census *c, const struct scan_task *tasks,
		       size_t count, struct error *err)
{
	const uint32_t commit = tasks->commit;
	struct file_life *life;
	bool any_anew = false;

	for (size_t i = 0; i < count; i++) {
		if (tasks[i].change != CHANGE_INSERT)
			continue;
		TRY(life_of(c, tasks[i].entry, &life, err));
		life->starts_anew |=
			(life->copies || tasks[i].only) && life->birth < commit;
		life->copies += !tasks[i].only;
		any_anew |= life->starts_anew;
	}
	if (any_anew)
		TRY(close_files(c, commit, err));
	for (size_t i = 0; i < count; i++) {
		if (tasks[i].change != CHANGE_INSERT)
			continue;
		TRY(life_of(c, tasks[i].entry, &life, err));
		life->birth = commit;
		life->starts_anew = false;
	}
	return 0;
}

static int note_deaths(struct census *c, const struct scan_task *tasks,
		       size_t count, struct errand *errand, struct error *err)
{
	struct file_life *life;

	for (size_t i = 0; i < count; i++) {
		if (tasks[i].change != CHANGE_DELETE)
			continue;
		TRY(life_of(c, tasks[i].entry, &life, err));
		life->copies -= !tasks[i].only && life->copies;
		TRY(errand_add(errand, &tasks[i], life->birth, tasks[i].commit,
			       err));
	}
	return 0;
}

/* Rows that get new ids are no longer the rows that were measured. */
static int start_all_anew(struct census *c, uint32_t commit, struct error *err)
{
	for (size_t i = 0; i < c->lives.count; i++)
		c->lives.items[i].starts_anew = true;
	TRY(close_files(c, commit, err));
	for (size_t i = 0; i < c->lives.count; i++) {
		c->lives.items[i].starts_anew = false;
		c->lives.items[i].birth = commit;
	}
	return 0;
}

/* Moves *commit past as many as the walk plans together. */
static int follow_commits(struct census *c, size_t *commit, struct error *err)
{
	SCOPED(memo_release) const struct scan *scan = NULL;
	SCOPED(errand_release) struct errand errand = { 0 };

	TRY(changelog_plan(c->walk, *commit, &scan, commit, err));
	if (changelog_renumbers(c->walk))
		TRY(start_all_anew(c, (uint32_t)*commit - 1, err));
	errand.scan = scan_without_tasks(scan);
	errand.notebook = c->walk->notebook;
	for (size_t first = 0, end; first < scan->tasks.count; first = end) {
		const struct scan_task *tasks = &scan->tasks.items[first];

		end = changelog_first_task(scan, tasks->commit + 1);
		TRY(note_births(c, tasks, end - first, err));
		TRY(note_deaths(c, tasks, end - first, &errand, err));
	}
	return errand_run(c, &errand, err);
}

static int note_base(struct census *c, struct error *err)
{
	const struct diff_query base = all_rows_before(c, 0);
	const struct fileset_query query =
		diff_files(&base, CHANGE_INSERT, FILES_DATA);
	SCOPED(memo_release) const struct fileset *set = NULL;
	struct file_life *life;

	TRY(fileset_get(&query, &set, err));
	for (size_t i = 0; i < set->entries.count; i++) {
		TRY(life_of(c, set->entries.items[i], &life, err));
		life->copies++;
	}
	return 0;
}

int cohorts_measure(struct ledger *ledger, struct changelog *walk,
		    struct error *err)
{
	SCOPED(census_release)
	struct census c = { .ledger = ledger, .walk = walk };

	if (!walk->commits.count)
		return 0;
	TRY(note_base(&c, err));
	for (size_t commit = 0; commit < walk->commits.count;)
		TRY(follow_commits(&c, &commit, err));
	return close_files(&c, (uint32_t)walk->commits.count, err);
}
