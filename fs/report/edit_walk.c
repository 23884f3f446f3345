#include "fs/report/edit_walk.h"

/* PyIceberg writes an overwrite as a delete and an append, moments apart. */
#define ONE_WRITE_MS 60000
/* More rows than this that cannot pair are streamed, and not kept. */
#define FEW_ROWS 65536

static bool comes_soon_after(const struct snapshot *commit,
			     const struct snapshot *parent)
{
	int128_t gap_ms = (int128_t)commit->timestamp_ms - parent->timestamp_ms;

	return gap_ms >= -ONE_WRITE_MS && gap_ms <= ONE_WRITE_MS;
}

int edit_walk_open(struct edit_walk *walk, const struct subject *subject,
		   struct error *err)
{
	struct changelog_query query;

	TRY(answer_open_for(&walk->answer, subject, KEY_NEEDED, err));
	/* Edits pair rows in their own way, across commits too. */
	walk->answer.selection = selection_unpaired(walk->answer.selection);
	if (subject->is_diff)
		return vector_add(&walk->commits, err,
				  (struct edit_commit){ 0 });
	query = answer_changelog(&walk->answer);
	query.overlaps = true;
	TRY(changelog_open(&walk->log, &query, err));
	for (size_t i = 0; i < walk->log.commits.count; i++) {
		const struct snapshot *commit = walk->log.commits.items[i];
		const struct edit_commit notes = {
			.continues =
				i &&
				comes_soon_after(
					commit, changelog_parent(&walk->log, i))
		};

		TRY(vector_add(&walk->commits, err, notes));
	}
	return 0;
}

static struct edit_range range_of(const struct scan *scan, size_t first_commit,
				  size_t end_commit)
{
	if (!scan)
		return (struct edit_range){ 0 };
	return (struct edit_range){ scan,
				    changelog_first_task(scan, first_commit),
				    changelog_first_task(scan, end_commit) };
}

/* Whether a commit, which must be in the run or next to it, has that change. */
static bool has(const struct edit_walk *walk, size_t commit, enum change change)
{
	const struct scan *scans[] = { walk->before, walk->run, walk->after };

	for (size_t i = 0; i < COUNT_OF(scans); i++) {
		const struct edit_range range =
			range_of(scans[i], commit, commit + 1);
		/* Its deletes come first. */
		const size_t task =
			change == CHANGE_DELETE ? range.first : range.end - 1;

		if (scans[i] && range.first < range.end)
			return scans[i]->tasks.items[task].change == change;
	}
	return false;
}

static bool may_refill(const struct edit_walk *walk, size_t commit)
{
	return commit < walk->commits.count &&
	       walk->commits.items[commit].continues &&
	       has(walk, commit - 1, CHANGE_DELETE);
}

/* Whether its inserts may pair with the deletes of the commit before. */
static bool is_linked(const struct edit_walk *walk, size_t commit)
{
	return may_refill(walk, commit) && has(walk, commit, CHANGE_INSERT);
}

static void drop(const struct scan **scan)
{
	memo_drop(*scan);
	*scan = NULL;
}

/* Only ever moves the log forward, as going back would make it plan again. */
static int plan_run(struct edit_walk *walk, struct error *err)
{
	const size_t start = walk->from.commit;

	drop(&walk->run);
	drop(&walk->after);
	drop(&walk->before);
	walk->before = walk->last;
	walk->last = NULL;
	if (!walk->before && walk->commits.items[start].continues)
		TRY(changelog_plan_one(&walk->log, start - 1, &walk->before,
				       err));
	TRY(changelog_plan(&walk->log, start, &walk->run, &walk->run_end, err));
	TRY(changelog_plan_one(&walk->log, walk->run_end - 1, &walk->last,
			       err));
	return may_refill(walk, walk->run_end) ?
		       changelog_plan_one(&walk->log, walk->run_end,
					  &walk->after, err) :
		       0;
}

static int plan(struct edit_walk *walk, struct error *err)
{
	if (!walk->answer.subject->is_diff)
		return plan_run(walk, err);
	walk->run_end = 1;
	return answer_scan(&walk->answer, &walk->run, err);
}

static bool judge(struct edit_walk *walk, size_t commit)
{
	bool *may_pair = &walk->commits.items[commit].may_pair;

	*may_pair = (has(walk, commit, CHANGE_DELETE) &&
		     has(walk, commit, CHANGE_INSERT)) ||
		    is_linked(walk, commit) || is_linked(walk, commit + 1);
	return *may_pair;
}

static uint64_t count_rows(struct edit_range range)
{
	uint64_t count = 0;

	for (size_t i = range.first; i < range.end; i++)
		count += manifest_entry_rows(range.scan->tasks.items[i].entry);
	return count;
}

/* The end of the commits to read together. It never parts two that are linked.
 */
static size_t choose_end(struct edit_walk *walk, size_t start)
{
	const bool keeps = judge(walk, start);
	uint64_t lone_rows = 0;
	size_t end = start + 1;

	for (; end < walk->run_end; end++) {
		if (judge(walk, end) && !keeps)
			break;
		if (keeps && !walk->commits.items[end].may_pair)
			lone_rows +=
				count_rows(range_of(walk->run, end, end + 1));
		if (lone_rows > FEW_ROWS)
			break;
	}
	return end;
}

static int begin_rows(struct edit_walk *walk, struct error *err)
{
	const size_t start = walk->from.commit;
	struct edit_query query = {
		.style = answer_layout(&walk->answer, STYLE_TSV).style,
		.commits = walk->commits.items,
		.from = { walk->from.task, walk->from.row },
		.counts_repeats = walk->counts_repeats,
	};
	size_t end;

	if (start >= walk->run_end)
		TRY(plan(walk, err));
	end = choose_end(walk, start);
	query.notebook = walk->log.notebook;
	query.own = range_of(walk->run, start, end);
	if (is_linked(walk, start)) {
		query.before = range_of(walk->before, start - 1, start);
		walk->commits.items[start - 1].may_pair = true;
	}
	if (is_linked(walk, end)) {
		query.after = range_of(walk->after, end, end + 1);
		walk->commits.items[end].may_pair = true;
	}
	TRY(edit_rows_new(&walk->rows, &query, err));
	walk->repeated_keys += edit_rows_repeated_keys(walk->rows);
	walk->from = (struct edit_position){ .commit = end };
	return 0;
}

int edit_walk_next(struct edit_walk *walk, struct edit *out, struct error *err)
{
	while (walk->rows || walk->from.commit < walk->commits.count) {
		int rc;

		if (!walk->rows)
			TRY(begin_rows(walk, err));
		rc = edit_rows_next(walk->rows, out, err);
		if (rc)
			return rc;
		edit_rows_free(walk->rows);
		walk->rows = NULL;
	}
	return 0;
}

struct edit_position edit_walk_position(const struct edit_walk *walk,
					const struct edit *latest)
{
	const size_t commit = latest->task->commit;

	return (struct edit_position){
		.commit = commit,
		.task = (size_t)(latest->task - walk->run->tasks.items) -
			changelog_first_task(walk->run, commit),
		.row = latest->row,
	};
}

void edit_walk_release(struct edit_walk *walk)
{
	edit_rows_free(walk->rows);
	memo_drop(walk->run);
	memo_drop(walk->before);
	memo_drop(walk->last);
	memo_drop(walk->after);
	vector_release(&walk->commits);
	changelog_release(&walk->log);
	answer_release(&walk->answer);
}
