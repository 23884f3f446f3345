#include "model/manifest/list_cut.h"

#include <inttypes.h>

#include "model/base/map.h"

static bool counts_fewer(const struct manifest_list *list, bool deletes,
			 int64_t total)
{
	int64_t live = 0;

	for (size_t i = 0; i < list->files.count; i++)
		if (list->files.items[i].holds_deletes == deletes)
			live = count_add(
				live,
				manifest_file_live(list->files.items[i].files));
	return live != UNKNOWN && live < total;
}

bool list_cut_is_possible(const struct manifest_list *list,
			  const struct snapshot *snapshot)
{
	struct snapshot_summary summary = snapshot_summary(snapshot);

	return counts_fewer(list, false, summary.total_data_files) ||
	       counts_fewer(list, true, summary.total_delete_files);
}

/*
 * Whether the commit cannot have removed files of this kind. Some writers drop
 * files without counting them, so that no count says so is not enough.
 */
static bool keeps_files(const struct snapshot_summary *summary, bool deletes)
{
	if (summary->deleted_data_files > 0 ||
	    (deletes && summary->removed_delete_files > 0))
		return false;
	return span_is(summary->operation, "\"append\"") ||
	       (!deletes && summary->added_delete_files > 0);
}

/* How a list stands to its parent's. */
struct succession {
	bool has_new;	   /* it has a manifest that the parent's lacks */
	bool rewrites[2];  /* one that has old files, by `holds_deletes` */
	size_t first_lost; /* it has none of the parent's rows from here on */
};

static int compare(struct succession *out, const struct manifest_list *list,
		   const struct manifest_list *before, struct error *err)
{
	SCOPED(map_release) struct map old = { 0 };
	SCOPED(vector_release) VECTOR(size_t) last_row = { 0 };

	for (size_t i = 0; i < before->files.count; i++) {
		size_t index;

		TRY(map_add(&old, before->files.items[i].path, &index, err));
		TRY(vector_add(&last_row, err, 0));
		last_row.items[index] = i;
	}
	for (size_t i = 0; i < list->files.count; i++) {
		const struct manifest_file *file = &list->files.items[i];
		size_t index = map_find(&old, file->path);

		if (index < last_row.count) {
			out->first_lost =
				MAX(out->first_lost, last_row.items[index] + 1);
			continue;
		}
		out->has_new = true;
		out->rewrites[file->holds_deletes] |=
			file->files[STATUS_EXISTING] != 0 ||
			file->files[STATUS_DELETED] != 0;
	}
	return 0;
}

int list_cut_check(const struct manifest_list *list,
		   const struct snapshot *snapshot,
		   const struct manifest_list *before, struct error *err)
{
	struct snapshot_summary summary = snapshot_summary(snapshot);
	int64_t added = count_add(MAX(summary.added_data_files, 0),
				  MAX(summary.added_delete_files, 0));
	const int64_t totals[] = { summary.total_data_files,
				   summary.total_delete_files };
	struct succession found = { .has_new = !before && list->files.count };

	if (before)
		TRY(compare(&found, list, before, err));
	if (added > 0 && !found.has_new)
		return error_damaged(
			err,
			"cut short: of what its commit added, it counts 0 live "
			"files, and its snapshot %" PRId64,
			added);
	for (size_t i = found.first_lost; before && i < before->files.count;
	     i++) {
		const struct manifest_file *lost = &before->files.items[i];
		bool kind = lost->holds_deletes;

		if (manifest_file_live(lost->files) > 0 &&
		    keeps_files(&summary, kind) && !found.rewrites[kind] &&
		    counts_fewer(list, kind, totals[kind]))
			return error_damaged(
				err,
				"cut short: it ends before %s, which its "
				"parent has and its commit did not remove",
				lost->path.data);
	}
	return 0;
}
