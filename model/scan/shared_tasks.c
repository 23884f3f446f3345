#include "model/scan/shared_tasks.h"

/* A stretch of `members`. */
struct roster {
	size_t start, end;
};

struct roster_member {
	const struct manifest_entry *entry;
	size_t place; /* among the followed files */
};

struct dated_turn {
	const struct row_turn *turn;
	uint32_t file;
};

struct standing {
	bool ever_turns;
	/* While one side of one step is planned; else zero. */
	const roaring_bitmap_t *rows;
	size_t unshared_copies;
};

static size_t place_of(const struct shared_tasks *shared,
		       const struct followed_file *file)
{
	return (size_t)(file - shared->all->files.items);
}

static int compare_dates(const void *a, const void *b)
{
	const struct dated_turn *x = a, *y = b;

	return COMPARE(x->turn->snapshot, y->turn->snapshot);
}

static int fill_calendar(struct shared_tasks *shared, struct error *err)
{
	for (uint32_t i = 0; i < shared->all->files.count; i++) {
		const struct followed_file *file = &shared->all->files.items[i];

		for (size_t k = 0; k < file->turns.count; k++) {
			const struct row_turn *turn = &file->turns.items[k];

			if (!turn->deleted && !turn->restored)
				continue;
			shared->standings[i].ever_turns = true;
			TRY(vector_add(&shared->calendar, err,
				       (struct dated_turn){ turn, i }));
		}
	}
	vector_sort(&shared->calendar, compare_dates);
	return 0;
}

static int add_roster(struct shared_tasks *shared,
		      const struct manifest *manifest, struct digest identity,
		      struct error *err)
{
	size_t start = shared->members.count;

	for (size_t i = 0; i < manifest->entries.count; i++) {
		const struct manifest_entry *entry =
			&manifest->entries.items[i];
		const struct followed_file *file =
			followed_files_find(shared->all, entry);

		if (!file ||
		    !shared->standings[place_of(shared, file)].ever_turns)
			continue;
		/* Only tasks that have the same entry are read together. */
		if (entry->first_row_id == file->entry->first_row_id)
			entry = file->entry;
		TRY(vector_add(&shared->members, err,
			       (struct roster_member){
				       entry, place_of(shared, file) }));
	}
	if (start == shared->members.count)
		return 0;
	TRY(vector_add(&shared->rosters, err,
		       (struct roster){ start, shared->members.count }));
	TRY(digest_table_reserve(&shared->roster_of, 1, err));
	digest_table_claim(&shared->roster_of, identity)->value =
		shared->rosters.count;
	return 0;
}

static int add_rosters(struct shared_tasks *shared,
		       const struct table_context *context,
		       const struct manifest_group *group, struct error *err)
{
	for (size_t i = 0; i < group->files.count; i++) {
		struct digest identity;

		if (group->files.items[i]->holds_deletes)
			continue;
		TRY(manifest_identity(context, group->files.items[i], &identity,
				      err));
		TRY(add_roster(shared, group->manifests[i], identity, err));
	}
	return 0;
}

int shared_tasks_prepare(struct shared_tasks *shared, struct steps steps,
			 struct error *err)
{
	const struct table_context *context = steps.items->diff.context;

	if (!shared->all->first)
		return 0;
	shared->standings = calloc(shared->all->files.count + 1,
				   sizeof(*shared->standings));
	if (!shared->standings)
		return error_memory(err);
	TRY(fill_calendar(shared, err));
	if (!shared->calendar.count)
		return 0;
	TRY(digest_table_reserve(&shared->roster_of, 0, err));
	TRY(add_rosters(shared, context, &shared->all->first->group, err));
	for (size_t i = 0; i < steps.count; i++)
		TRY(add_rosters(shared, context,
				&steps.items[i].files[CHANGE_INSERT]->group,
				err));
	return 0;
}

/* Gives whether any file has rows, which CHANGE_NONE takes back. */
static bool set_standings(struct shared_tasks *shared, uint32_t snapshot,
			  enum change change)
{
	const struct dated_turn *days = shared->calendar.items;
	bool any = false;

	while (shared->today < shared->calendar.count &&
	       days[shared->today].turn->snapshot < snapshot)
		shared->today++;
	for (size_t i = shared->today;
	     i < shared->calendar.count && days[i].turn->snapshot == snapshot;
	     i++) {
		const roaring_bitmap_t *rows[] = {
			[CHANGE_DELETE] = days[i].turn->deleted,
			[CHANGE_INSERT] = days[i].turn->restored,
		};

		shared->standings[days[i].file] =
			(struct standing){ true, rows[change] };
		any |= rows[change] != NULL;
	}
	return any;
}

static int add_manifest(struct shared_tasks *shared, struct scan *scan,
			const struct manifest_file *manifest,
			struct scan_task task, struct error *err)
{
	struct digest identity;
	struct roster roster;
	uint64_t number;

	TRY(manifest_identity(scan->context, manifest, &identity, err));
	number = digest_table_probe(&shared->roster_of, identity)->value;
	if (!number)
		return 0;
	roster = shared->rosters.items[number - 1];
	for (size_t i = roster.start; i < roster.end; i++) {
		size_t place = shared->members.items[i].place;
		struct standing *standing = &shared->standings[place];

		if (!standing->rows)
			continue;
		if (standing->unshared_copies) {
			standing->unshared_copies--;
			continue;
		}
		task.entry = shared->members.items[i].entry;
		task.keys_were_read = shared->all->files.items[place].was_read;
		TRY(vector_add(&scan->tasks, err, task));
		TRY(bitmap_add(&scan->tasks.items[scan->tasks.count - 1].only,
			       standing->rows, err));
	}
	return 0;
}

int shared_tasks_add(struct shared_tasks *shared, struct scan *scan,
		     const struct fileset *unshared, struct scan_task task,
		     uint32_t snapshot, struct error *err)
{
	const struct manifest_list *list = unshared->list;

	if (!set_standings(shared, snapshot, task.change))
		return 0;
	for (size_t i = 0; i < unshared->entries.count; i++) {
		const struct followed_file *file = followed_files_find(
			shared->all, unshared->entries.items[i]);

		if (file)
			shared->standings[place_of(shared, file)]
				.unshared_copies++;
	}
	for (size_t i = list->files.count; i-- > 0;)
		if (!list->files.items[i].holds_deletes)
			TRY(add_manifest(shared, scan, &list->files.items[i],
					 task, err));
	set_standings(shared, snapshot, CHANGE_NONE);
	return 0;
}

void shared_tasks_release(struct shared_tasks *shared)
{
	digest_table_release(&shared->roster_of);
	vector_release(&shared->rosters);
	vector_release(&shared->members);
	vector_release(&shared->calendar);
	free(shared->standings);
}
