#include "model/scan/stored_scan.h"

#include "model/scan/scan_count.h"
#include "model/scan/stored_entry.h"

struct stored_scan {
	struct scan scan;
	struct stored_entry *entries; /* for each task */
	size_t entry_count;
};

/* The files of the current snapshot that deletes may have touched. */
struct survey {
	struct scan scan;
	VECTOR(struct stored_entry *) entries; /* for each task */
	struct delete_match match;
	struct stored_entry **by_number; /* of the reachable files */
};

static void survey_release(struct survey *survey)
{
	vector_release(&survey->scan.tasks);
	vector_release(&survey->entries);
	delete_match_release(&survey->match);
	free(survey->by_number);
}

static int note_live(void *context, size_t task, const uint32_t *positions,
		     size_t count, struct error *err)
{
	struct stored_entry *entry =
		((struct survey *)context)->entries.items[task];

	if (!entry->live && !(entry->live = roaring_bitmap_create()))
		return error_memory(err);
	roaring_bitmap_add_many(entry->live, count, positions);
	return 1;
}

static int survey_add(struct survey *survey, const struct scan_task *task,
		      struct stored_entry *entry, struct error *err)
{
	TRY(delete_index_match(task->live_under, task->entry, &survey->match,
			       err));
	if (!survey->match.positions.count && !survey->match.equalities.count &&
	    !task->except) {
		entry->is_wholly_live = true;
		return 0;
	}
	TRY(vector_add(&survey->scan.tasks, err, *task));
	return vector_add(&survey->entries, err, entry);
}

static int find_live_rows(struct stored_scan *plan,
			  const struct stored_files *stored,
			  const struct metadata *metadata, struct error *err)
{
	const struct scan_query query = {
		.files = { .context = metadata->context,
			   .snapshot = metadata->current },
		.schema = metadata->context->current_schema,
	};
	SCOPED(memo_release) const struct scan *current = NULL;
	SCOPED(survey_release) struct survey survey = { 0 };

	survey.by_number = calloc(stored->reachable->files.count + 1,
				  sizeof(*survey.by_number));
	if (!survey.by_number)
		return error_memory(err);
	for (size_t i = 0; i < plan->entry_count; i++)
		survey.by_number[stored_file_at(stored, i)->number] =
			&plan->entries[i];
	TRY(scan_get(&query, &current, err));
	survey.scan = scan_without_tasks(current);
	for (size_t i = 0; i < current->tasks.count; i++) {
		const struct scan_task *task = &current->tasks.items[i];
		size_t number = reachable_find(
			stored->reachable, manifest_entry_path(task->entry));

		if (number != MAP_ABSENT && survey.by_number[number])
			TRY(survey_add(&survey, task, survey.by_number[number],
				       err));
	}
	return scan_visit_positions(&survey.scan, note_live, &survey, err);
}

static bool uses_liveness(const struct selection *selection)
{
	return field_find(&selection->columns.flat, COLUMN_LIVE) ||
	       (selection->filter &&
		field_find(&selection->filter->columns.flat, COLUMN_LIVE));
}

static int add_task(struct stored_scan *plan, const struct stored_file *file,
		    struct error *err)
{
	struct stored_entry *entry = &plan->entries[plan->entry_count++];
	char digits[DIGITS_MAX];
	struct span id = span_between(
		digits, digits_decimal(digits, file->last_snapshot_id, 0));

	id.data = arena_copy(&plan->scan.arena, id);
	if (!id.data)
		return error_memory(err);
	*entry = (struct stored_entry){ .entry = file->entry,
					.last_snapshot_id = id };
	return vector_add(&plan->scan.tasks, err,
			  (struct scan_task){ .entry = &entry->entry });
}

static int build(void *value, const void *input, struct error *err)
{
	const struct stored_query *query = input;
	struct stored_scan *plan = value;
	struct scan *scan = &plan->scan;
	const struct stored_files *stored;

	scan_init(scan, query->metadata->context, query->schema->schema,
		  query->selection);
	scan->depends_on_version = true;
	TRY(memo_holds_add(&scan->held, memo_hold(query->schema), err));
	TRY(stored_files_get(query->metadata, query->selection->filter, &stored,
			     err));
	TRY(memo_holds_add(&scan->held, stored, err));
	plan->entries = arena_array(&scan->arena, stored->files.count,
				    sizeof(*plan->entries));
	if (!plan->entries)
		return error_memory(err);
	for (size_t i = 0; i < stored->files.count; i++)
		TRY(add_task(plan, stored_file_at(stored, i), err));
	if (plan->entry_count && uses_liveness(query->selection))
		TRY(find_live_rows(plan, stored, query->metadata, err));
	scan_count_bytes(scan);
	for (size_t i = 0; i < plan->entry_count; i++) {
		if (plan->entries[i].live)
			roaring_bitmap_run_optimize(plan->entries[i].live);
		scan->memo.bytes += bitmap_bytes(plan->entries[i].live);
	}
	return 0;
}

static void clear(void *value)
{
	struct stored_scan *plan = value;

	for (size_t i = 0; i < plan->entry_count; i++)
		bitmap_free(plan->entries[i].live);
	scan_clear(&plan->scan);
}

int stored_scan_get(const struct stored_query *query, const struct scan **out,
		    struct error *err)
{
	static const struct memo_kind kind = { "stored scan",
					       sizeof(struct stored_scan),
					       build, clear };
	struct digest key = query->metadata->identity;

	digest_add(&key, query->selection->identity);
	return memo_get(table_context_cache(query->metadata->context), &kind,
			key, query, out, err);
}
