#include "model/export/wave.h"

#include "model/base/parallel.h"
#include "model/export/borrow.h"

/* The most that making one row group is taken to hold. */
#define GROUP_WEIGHT_BYTES (32 * MIB)

static const struct scan_task *task_at(const struct wave *wave, size_t index)
{
	return &wave->plan->scan->tasks.items[wave->first_task + index];
}

static const struct task_reader *surveyor(const struct wave_task *task)
{
	return task->bare.task ? &task->bare : &task->reader;
}

/* Under a filter, many a file has no rows, and needs no second reader. */
static int open_for_survey(void *context, size_t index, struct error *err)
{
	struct wave *wave = context;
	struct wave_task *task = &wave->tasks[index];
	const struct scan *scan = wave->plan->scan;

	if (!scan_task_filter(scan, task_at(wave, index))) {
		TRY(task_reader_open(&task->reader, scan, task_at(wave, index),
				     err));
		if (!group_needs_values(&task->reader))
			return 0;
	}
	return task_reader_open(&task->bare, &wave->bare_scan,
				task_at(wave, index), err);
}

static int open_for_rows(void *context, size_t index, struct error *err)
{
	struct wave *wave = context;
	struct wave_task *task = &wave->tasks[index];

	if (!task->has_rows)
		return 0;
	if (!task->reader.task)
		TRY(task_reader_open(&task->reader, wave->plan->scan,
				     task_at(wave, index), err));
	if (task->reader.file.reader->part_count ==
	    surveyor(task)->file.reader->part_count)
		return 0;
	return datafile_blame(
		&task->reader.file,
		error_damaged(err, "it has changed since it was read"), err);
}

static int survey_group(void *context, size_t index, struct error *err)
{
	struct wave *wave = context;
	struct wave_group *group = &wave->groups.items[index];
	int share = group_survey(surveyor(&wave->tasks[group->task]),
				 group->part, err);

	TRY(share);
	group->share = (enum share)share;
	return 0;
}

static int make_group(void *context, size_t index, struct error *err)
{
	struct wave *wave = context;
	struct wave_group *group = &wave->groups.items[index];
	const struct group_request request = {
		.schema = &wave->plan->schema,
		.has_change = wave->plan->has_change,
		.pages = wave->plan->pages,
		.task = &wave->tasks[group->task].reader,
		.part = group->part,
		.share = group->share,
	};

	return group->share == SHARE_NONE ?
		       0 :
		       group_make(&group->loose, &request, err);
}

/* Gives how many threads may work on the groups that it has listed. */
static int list_groups(struct wave *wave, struct error *err)
{
	size_t memory_bytes = wave->plan->scan->context->io.env->memory_bytes;
	uint64_t weight = 1;

	for (size_t i = 0; i < wave->task_count; i++) {
		const struct reader *reader =
			surveyor(&wave->tasks[i])->file.reader;

		weight = MAX(weight,
			     MIN(reader->file->size, GROUP_WEIGHT_BYTES));
		for (size_t part = 0; part < reader->part_count; part++)
			TRY(vector_add(&wave->groups, err,
				       (struct wave_group){ i, part }));
	}
	return (int)MIN(wave->plan->threads, memory_bytes / 2 / weight + 1);
}

static void adopt_habits(struct wave_plan *plan, const struct datafile *file)
{
	const struct target *root = &plan->schema.root;

	for (size_t i = plan->has_change; i < root->child_count; i++)
		borrow_habits(file->reader, &root->children[i],
			      &file->projection.children[i - plan->has_change]);
	target_schema_settle(&plan->schema);
	plan->has_habits = true;
}

int wave_make(struct wave *wave, struct error *err)
{
	struct wave_plan *plan = wave->plan;
	int threads;

	wave->bare_scan = *plan->scan;
	wave->bare_scan.columns.child_count = 0;
	wave->bare_scan.wanted.child_count = 0;
	wave->tasks = calloc(wave->task_count, sizeof(*wave->tasks));
	if (!wave->tasks)
		return error_memory(err);
	TRY(parallel_for(wave->task_count, plan->threads, open_for_survey, wave,
			 err));
	threads = list_groups(wave, err);
	TRY(threads);
	TRY(parallel_for(wave->groups.count, (size_t)threads, survey_group,
			 wave, err));
	for (size_t i = 0; i < wave->groups.count; i++)
		wave->tasks[wave->groups.items[i].task].has_rows |=
			wave->groups.items[i].share != SHARE_NONE;
	TRY(parallel_for(wave->task_count, plan->threads, open_for_rows, wave,
			 err));
	for (size_t i = 0; i < wave->task_count && !plan->has_habits; i++)
		if (wave->tasks[i].has_rows)
			adopt_habits(plan, &wave->tasks[i].reader.file);
	return parallel_for(wave->groups.count, (size_t)threads, make_group,
			    wave, err);
}

void wave_release(struct wave *wave)
{
	for (size_t i = 0; i < wave->groups.count; i++)
		group_release(&wave->groups.items[i].loose,
			      &wave->plan->schema);
	vector_release(&wave->groups);
	for (size_t i = 0; wave->tasks && i < wave->task_count; i++) {
		task_reader_release(&wave->tasks[i].reader);
		task_reader_release(&wave->tasks[i].bare);
	}
	free(wave->tasks);
}
