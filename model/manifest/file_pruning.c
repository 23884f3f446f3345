#include "model/manifest/file_pruning.h"

#include "model/base/parallel.h"
#include "model/filter/partition_filter.h"
#include "model/manifest/manifest_bounds.h"

/* One manifest under test. */
struct judge {
	const struct filter *filter;
	const struct table_context *context;
	const struct manifest_file *file;
	/* By the filter's columns, each fetched when it is first needed. */
	const struct manifest_bounds **bounds;

	size_t index;			    /* of the entry in hand */
	const struct manifest_entry *entry; /* NULL while it is not loaded */
};

struct group_pruning {
	const struct filter *filter;
	const struct table_context *context;
	struct manifest_group *group;
	struct kept_files *kept;
};

static int test_summaries(void *context, const struct predicate *predicate,
			  struct error *err)
{
	const struct judge *j = context;
	const struct partition_type *type =
		table_context_spec(j->context, j->file->spec_id);

	(void)err;
	return !type || j->file->summary_count != type->spec->field_count ||
	       predicate_may_match_summaries(predicate, type,
					     j->file->summaries);
}

bool pruning_keeps_manifest(const struct filter *filter,
			    const struct table_context *context,
			    const struct manifest_file *file)
{
	struct judge j = { .filter = filter, .context = context, .file = file };

	return expression_holds(filter->expression, test_summaries, &j, NULL);
}

static bool has_metrics(const struct judge *j, const struct field *field)
{
	return !j->file->holds_deletes && !column_is_metadata(field) &&
	       type_held_as(field->type) != HELD_NOTHING;
}

static int load_bounds(struct judge *j, size_t column, struct error *err)
{
	return j->bounds[column] ?
		       0 :
		       manifest_bounds_get(
			       j->context, j->file,
			       &j->filter->columns.flat.children[column],
			       &j->bounds[column], err);
}

static bool entry_may_match(const struct judge *j,
			    const struct predicate *predicate)
{
	const struct partition *partition = j->entry->partition;

	if (predicate->field->id == COLUMN_FILE && !j->file->holds_deletes)
		return predicate_matches(
			predicate, (struct value){ .bytes = manifest_entry_path(
							   j->entry) });
	return predicate_may_match_partition(
		predicate,
		table_context_spec(j->context, partition->spec_id)->spec,
		partition);
}

static int test_file(void *context, const struct predicate *predicate,
		     struct error *err)
{
	struct judge *j = context;
	const struct manifest_bounds *bounds;

	if (j->entry && !entry_may_match(j, predicate))
		return 0;
	if (!has_metrics(j, predicate->field))
		return 1;
	TRY(load_bounds(j, predicate->column, err));
	bounds = j->bounds[predicate->column];
	if (j->index >= bounds->files.count)
		return error_damaged(
			err, "manifest %s: it changed while it was read",
			j->file->path.data);
	return predicate_may_match(predicate, &bounds->files.items[j->index]);
}

/* Gives 0 if bounds rule out every file, which spares keeping the entries. */
static int any_within_bounds(struct judge *j, struct error *err)
{
	const struct field *columns = &j->filter->columns.flat;
	size_t first = 0;
	int found = 0;

	while (first < columns->child_count &&
	       !has_metrics(j, &columns->children[first]))
		first++;
	if (first == columns->child_count)
		return 1;
	TRY(load_bounds(j, first, err));
	for (j->index = 0; !found && j->index < j->bounds[first]->files.count;
	     j->index++)
		found = expression_holds(j->filter->expression, test_file, j,
					 err);
	return found;
}

static int mark_files(struct judge *j, const struct manifest **manifest,
		      struct buffer *marks, struct error *err)
{
	int rc = any_within_bounds(j, err);

	if (rc <= 0)
		return rc;
	TRY(manifest_get(j->context, j->file, manifest, err));
	for (j->index = 0; j->index < (*manifest)->entries.count; j->index++) {
		j->entry = &(*manifest)->entries.items[j->index];
		rc = expression_holds(j->filter->expression, test_file, j, err);
		TRY(rc);
		buffer_putc(marks, (char)rc);
	}
	return buffer_check(marks, err);
}

static int prune_one(void *context, size_t index, struct error *err)
{
	const struct group_pruning *p = context;
	const size_t columns = p->filter->columns.flat.child_count;
	struct judge j = { .filter = p->filter,
			   .context = p->context,
			   .file = p->group->files.items[index],
			   .bounds = calloc(columns + 1, sizeof(*j.bounds)) };
	int rc;

	if (!j.bounds)
		return error_memory(err);
	rc = mark_files(&j, &p->group->manifests[index], &p->kept->marks[index],
			err);
	for (size_t i = 0; i < columns; i++)
		memo_drop(j.bounds[i]);
	free(j.bounds);
	return rc;
}

static void drop_unneeded(struct manifest_group *group, struct kept_files *kept)
{
	size_t left = 0;

	for (size_t i = 0; i < group->files.count; i++) {
		struct span marks = buffer_span(&kept->marks[i]);

		if (!memchr(marks.data, 1, marks.len)) {
			memo_drop(group->manifests[i]);
			buffer_release(&kept->marks[i]);
			continue;
		}
		group->files.items[left] = group->files.items[i];
		group->manifests[left] = group->manifests[i];
		kept->marks[left++] = kept->marks[i];
	}
	group->files.count = kept->count = left;
}

int pruning_load(const struct filter *filter,
		 const struct table_context *context,
		 struct manifest_group *group, struct kept_files *out,
		 struct error *err)
{
	struct group_pruning pruning = { filter, context, group, out };
	const size_t count = group->files.count;

	group->manifests = calloc(count + 1, sizeof(*group->manifests));
	out->marks = calloc(count + 1, sizeof(*out->marks));
	if (!group->manifests || !out->marks)
		return error_memory(err);
	out->count = count;
	TRY(parallel_for(count, manifest_group_threads(group, context),
			 prune_one, &pruning, err));
	drop_unneeded(group, out);
	return 0;
}

void kept_files_release(struct kept_files *kept)
{
	for (size_t i = 0; i < kept->count; i++)
		buffer_release(&kept->marks[i]);
	free(kept->marks);
}
