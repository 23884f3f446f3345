#include "model/scan/step.h"

#include "model/scan/followed_files.h"
#include "model/scan/shared_tasks.h"

/* What a delete costs in a plan: for each row, and for each file it is in. */
#define DELETED_ROW_BYTES 16
#define TOUCHED_FILE_BYTES 384
/* Bounds the reading that comes before the first row, more than memory. */
#define MATCHED_ROW_BYTES 8

int step_load(struct step *step, struct error *err)
{
	if (!step->diff.from || !step->diff.to)
		return 0;
	/* Its own list first, as another thread may be fetching the other. */
	for (enum change change = CHANGE_INSERT; change >= CHANGE_DELETE;
	     change--) {
		struct fileset_query query =
			diff_files(&step->diff, change, FILES_ALL);

		/* A row that fails its own side's filter may yet cancel one. */
		query.filter = selection_filter(step->diff.selection);
		TRY(fileset_get(&query, &step->files[change], err));
	}
	return 0;
}

bool step_renumbers(const struct step *step)
{
	const struct selection *selection = step->diff.selection;

	return selection && selection->uses_lineage &&
	       step->files[CHANGE_INSERT] &&
	       step->files[CHANGE_DELETE]->shared_row_ids !=
		       step->files[CHANGE_INSERT]->shared_row_ids;
}

static uint64_t data_files_in(const struct manifest_list *list)
{
	uint64_t count = 0;

	for (size_t i = 0; i < list->files.count; i++)
		if (!list->files.items[i].holds_deletes)
			count += (uint32_t)manifest_file_live(
				list->files.items[i].files);
	return count;
}

size_t step_bytes(const struct step *step)
{
	const struct fileset *added = step->files[CHANGE_INSERT];
	uint64_t bytes, deletes = 0, touched = 0, rows = 0;
	bool may_cancel = false;

	if (!added)
		return 0;
	bytes = added->list->memo.bytes;
	for (size_t i = 0; i < added->group.files.count; i++)
		bytes += added->group.manifests[i]->memo.bytes;
	for (enum change change = CHANGE_DELETE; change <= CHANGE_INSERT;
	     change++) {
		const struct fileset *set = step->files[change];

		bytes += set->memo.bytes;
		for (size_t i = 0; i < set->entries.count; i++) {
			const struct manifest_entry *entry =
				set->entries.items[i];

			may_cancel |= entry->target || change == CHANGE_DELETE;
			bytes += sizeof(struct scan_task);
			if (!entry->target) {
				rows += manifest_entry_rows(entry);
				continue;
			}
			deletes += manifest_entry_rows(entry);
			touched += entry->target->data_file.len ?
					   1 :
					   manifest_entry_rows(entry);
		}
	}
	if (step->keeps_rows || !may_cancel)
		return bytes;
	return bytes + rows * MATCHED_ROW_BYTES + deletes * DELETED_ROW_BYTES +
	       MIN(touched, data_files_in(added->list)) * TOUCHED_FILE_BYTES;
}

void step_release(struct step *step)
{
	memo_drop(step->files[CHANGE_DELETE]);
	memo_drop(step->files[CHANGE_INSERT]);
}

/* A file that comes or goes brings all the rows that are live in it. */
static int add_whole_files(struct scan *scan, const struct followed_files *all,
			   const struct fileset *set, struct scan_task task,
			   uint32_t snapshot, struct error *err)
{
	for (size_t i = 0; i < set->entries.count; i++) {
		const struct followed_file *file;
		const struct row_turn *turn;

		task.entry = set->entries.items[i];
		if (task.entry->content != CONTENT_DATA)
			continue;
		file = followed_files_find(all, task.entry);
		turn = file ? followed_file_turn(file, snapshot) : NULL;
		task.keys_were_read = file && file->was_read;
		TRY(vector_add(&scan->tasks, err, task));
		if (turn)
			TRY(bitmap_add(&scan->tasks.items[scan->tasks.count - 1]
						.except,
				       turn->dead, err));
	}
	return 0;
}

static int add_step(struct scan *scan, struct shared_tasks *shared,
		    struct steps steps, uint32_t index, struct error *err)
{
	for (enum change change = CHANGE_DELETE; change <= CHANGE_INSERT;
	     change++) {
		const struct fileset *set = steps.items[index].files[change];
		const struct scan_task task = {
			.change = change, .commit = steps.first_commit + index
		};

		TRY(memo_holds_add(&scan->held, memo_hold(set), err));
		if (steps.items[index].keeps_rows)
			continue;
		TRY(add_whole_files(scan, shared->all, set, task,
				    index + (change == CHANGE_INSERT), err));
		TRY(shared_tasks_add(shared, scan, set, task, index + 1, err));
	}
	return 0;
}

/* With nothing on the other side, deletes can wait until a file is read. */
static int plan_snapshot(struct scan *scan, struct steps steps,
			 struct error *err)
{
	const struct diff_query *diff = &steps.items->diff;
	enum change change = diff->to ? CHANGE_INSERT : CHANGE_DELETE;
	struct fileset_query query = diff_files(diff, change, FILES_DATA);
	const struct fileset *set;

	TRY(scan_keep_files(scan, &query, &set, err));
	return scan_add_files(
		scan, set, query.snapshot,
		(struct scan_task){ .change = change,
				    .commit = steps.first_commit },
		err);
}

static bool is_under(const struct snapshot *snapshot,
		     const struct schema *schema)
{
	return !snapshot || snapshot_details(snapshot).schema_id == schema->id;
}

/* Rows from under another schema need not have what the scan's requires. */
static int allow_other_schemas(struct scan *scan, struct steps steps,
			       struct error *err)
{
	bool are_alike = is_under(steps.items->diff.from, scan->schema);

	for (size_t i = 0; are_alike && i < steps.count; i++)
		are_alike = is_under(steps.items[i].diff.to, scan->schema);
	return are_alike ? 0 : scan_make_optional(scan, err);
}

static size_t count_old_files(const struct followed_files *all)
{
	size_t count = 0;

	for (size_t i = 0; i < all->files.count; i++) {
		const struct followed_file *file = &all->files.items[i];

		count += !file->life.born &&
			 (file->was_read || file->turns.count);
	}
	return count;
}

/* A manifest that is still live stays, as later steps will need it. */
static void pass_by(struct steps steps, const struct followed_files *all)
{
	for (size_t i = 0; i < steps.count; i++) {
		const struct fileset *gone =
			steps.items[i].files[CHANGE_DELETE];

		for (size_t k = 0; k < gone->group.files.count; k++)
			manifest_pass_by(gone->group.manifests[k]);
		fileset_pass_by(gone);
		fileset_pass_by(steps.items[i].files[CHANGE_INSERT]);
	}
	if (all->first)
		fileset_pass_by(all->first);
	if (all->first_deletes)
		fileset_pass_by(all->first_deletes);
}

int steps_plan(struct scan *scan, struct steps steps, size_t *old_files,
	       struct error *err)
{
	SCOPED(followed_files_release) struct followed_files all = { 0 };
	SCOPED(shared_tasks_release) struct shared_tasks shared = { &all };

	TRY(allow_other_schemas(scan, steps, err));
	if (!steps.items->files[CHANGE_INSERT])
		return plan_snapshot(scan, steps, err);
	TRY(followed_files_build(&all, scan, steps, err));
	TRY(shared_tasks_prepare(&shared, steps, err));
	for (uint32_t i = 0; i < steps.count; i++)
		TRY(add_step(scan, &shared, steps, i, err));
	if (steps.are_passing)
		pass_by(steps, &all);
	if (old_files)
		*old_files = count_old_files(&all);
	return 0;
}
