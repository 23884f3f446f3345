#include "model/scan/scan.h"

#include "model/scan/datafile.h"
#include "model/scan/equality_deletes.h"
#include "model/scan/key_batches.h"

void scan_init(struct scan *scan, const struct table_context *context,
	       const struct schema *schema, const struct selection *selection)
{
	scan->context = table_context_ref(context);
	scan->schema = schema;
	scan->selection = selection_hold(selection);
	scan->columns = selection ? selection->columns.flat : schema->root;
	scan->wanted = selection ? selection->columns.nested : schema->root;
}

int scan_make_optional(struct scan *scan, struct error *err)
{
	scan->requires_nothing = true;
	TRY(field_make_optional(&scan->columns, &scan->arena, err));
	return field_make_optional(&scan->wanted, &scan->arena, err);
}

int scan_keep_files(struct scan *scan, const struct fileset_query *query,
		    const struct fileset **out, struct error *err)
{
	TRY(fileset_get(query, out, err));
	return memo_holds_add(&scan->held, *out, err);
}

int scan_add_files(struct scan *scan, const struct fileset *set,
		   const struct snapshot *snapshot, struct scan_task task,
		   struct error *err)
{
	if (!set->entries.count)
		return 0;
	if (set->entries.items[0]->content == CONTENT_DATA) {
		TRY(delete_index_get(scan->context, snapshot, &task.live_under,
				     err));
		TRY(memo_holds_add(&scan->held, task.live_under, err));
	}
	for (size_t i = 0; i < set->entries.count; i++) {
		task.entry = set->entries.items[i];
		TRY(vector_add(&scan->tasks, err, task));
	}
	return key_batches_plan(scan, set, err);
}

bool scan_pass_commit(const struct scan *scan, size_t *end)
{
	const struct scan_task *tasks = scan->tasks.items,
			       *first = tasks + *end;

	while (*end < scan->tasks.count && tasks[*end].commit == first->commit)
		++*end;
	return first->change != tasks[*end - 1].change;
}

void scan_count_bytes(struct scan *scan)
{
	scan->memo.bytes = vector_bytes(&scan->tasks) +
			   vector_bytes(&scan->held) + scan->arena.bytes;
	for (size_t i = 0; i < scan->tasks.count; i++)
		scan->memo.bytes += bitmap_bytes(scan->tasks.items[i].only) +
				    bitmap_bytes(scan->tasks.items[i].except);
}

void scan_task_release(struct scan_task *task)
{
	bitmap_free(task->only);
	bitmap_free(task->except);
}

void scan_clear(void *value)
{
	struct scan *scan = value;

	for (size_t i = 0; i < scan->tasks.count; i++)
		scan_task_release(&scan->tasks.items[i]);
	key_batches_release(scan->batches);
	vector_release(&scan->tasks);
	memo_holds_release(&scan->held);
	arena_release(&scan->arena);
	selection_drop(scan->selection);
	table_context_unref(scan->context);
}

/* A delete file's rows are what it records. */
static int describe_deletes(struct scan *scan,
			    const struct manifest_entry *entry,
			    struct error *err)
{
	if (entry->content == CONTENT_EQUALITY_DELETES)
		TRY(equality_columns(&scan->columns, scan->context,
				     scan->schema, entry, &scan->arena, err));
	else
		scan->columns = datafile_position_columns;
	scan->wanted = scan->columns;
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct scan_query *query = input;
	struct fileset_query files = query->files;
	const struct fileset *set;
	struct scan *scan = value;

	scan_init(scan, files.context, query->schema, query->selection);
	files.content = files.file ? FILES_ALL : FILES_DATA;
	files.filter = selection_filter(query->selection);
	TRY(scan_keep_files(scan, &files, &set, err));
	if (set->entries.count && !query->selection &&
	    set->entries.items[0]->content != CONTENT_DATA)
		TRY(describe_deletes(scan, set->entries.items[0], err));
	TRY(scan_add_files(scan, set, files.snapshot, (struct scan_task){ 0 },
			   err));
	scan_count_bytes(scan);
	return 0;
}

int scan_get(const struct scan_query *query, const struct scan **out,
	     struct error *err)
{
	static const struct memo_kind kind = { "scan", sizeof(struct scan),
					       build, scan_clear };
	struct digest key = fileset_identity(&query->files);

	digest_add(&key, query->schema->identity);
	digest_add(&key, selection_identity(query->selection));
	return memo_get(table_context_cache(query->files.context), &kind, key,
			query, out, err);
}

int scan_task_identity(const struct scan *scan, const struct scan_task *task,
		       struct digest *out, struct error *err)
{
	SCOPED(delete_match_release) struct delete_match match = { 0 };

	if (task->change != CHANGE_NONE || task->only ||
	    scan->depends_on_version)
		return 0;
	TRY(delete_index_match(task->live_under, task->entry, &match, err));
	*out = manifest_entry_identity(task->entry);
	digest_add(out, scan->context->place);
	digest_add(out, scan->context->mapping_identity);
	digest_add(out, scan->schema->identity);
	digest_add(out, selection_identity(scan->selection));
	digest_add_number(out, scan->selection ? task->entry->first_row_id :
						 UNKNOWN);
	digest_add(out, match.positions_identity);
	digest_add(out, match.equalities_identity);
	return 1;
}
