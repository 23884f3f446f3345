#include "model/manifest/shortfall.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/base/log.h"

void file_tally_add(struct file_tally *tally, const struct manifest_file *file,
		    struct manifest_census census)
{
	bool kind = file->holds_deletes;

	tally->manifests[kind]++;
	tally->found[kind] += (int64_t)census.live;
	tally->counted[kind] = count_add(tally->counted[kind],
					 manifest_file_live(file->files));
	if (census.is_open_ended)
		tally->open_ended = file;
}

struct file_tally file_tally_of(const struct manifest_group *group)
{
	struct file_tally tally = { 0 };

	for (size_t i = 0; i < group->files.count; i++)
		file_tally_add(&tally, group->files.items[i],
			       manifest_census(group->manifests[i]));
	return tally;
}

bool shortfall_find(struct shortfall *out, const struct snapshot *snapshot,
		    const struct manifest_list *list,
		    const struct file_tally *tally)
{
	struct snapshot_summary summary = snapshot_summary(snapshot);
	const int64_t totals[] = { summary.total_data_files,
				   summary.total_delete_files };
	size_t listed[2] = { 0 };

	for (size_t i = 0; i < list->files.count; i++)
		listed[list->files.items[i].holds_deletes]++;
	for (size_t kind = 0; kind < COUNT_OF(totals); kind++) {
		int64_t recorded = MAX(totals[kind], tally->counted[kind]);

		if (tally->manifests[kind] < listed[kind] ||
		    tally->found[kind] >= recorded)
			continue;
		snprintf(out->text, sizeof(out->text),
			 "its %s counts %" PRId64 " %s file%s, and its "
			 "manifests hold %" PRId64,
			 recorded == totals[kind] ? "summary" : "manifest list",
			 recorded, kind ? "delete" : "data",
			 recorded == 1 ? "" : "s", tally->found[kind]);
		return true;
	}
	return false;
}

static const char *id_text(const struct snapshot *snapshot, struct buffer *room)
{
	buffer_put_number(room, snapshot->id);
	return buffer_text(room);
}

void shortfall_log(const struct snapshot *snapshot,
		   const struct manifest_list *list,
		   const struct file_tally *tally)
{
	SCOPED(buffer_release) struct buffer id = { 0 };
	struct shortfall shortfall;

	if (shortfall_find(&shortfall, snapshot, list, tally))
		log_problem("warning: snapshot %s: %s", id_text(snapshot, &id),
			    shortfall.text);
}

int shortfall_rule_out_cut(const struct snapshot *snapshot,
			   const struct manifest_list *list,
			   const struct file_tally *tally, struct error *err)
{
	SCOPED(buffer_release) struct buffer id = { 0 };
	SCOPED(buffer_release) struct buffer suspect = { 0 };
	struct shortfall shortfall;

	if ((!tally->open_ended && !list->is_open_ended) ||
	    !shortfall_find(&shortfall, snapshot, list, tally))
		return 0;
	if (tally->open_ended)
		buffer_put(&suspect, tally->open_ended->path);
	else
		jscan_put_text(&suspect,
			       snapshot_details(snapshot).manifest_list);
	return error_damaged(
		err,
		"snapshot %s: %s. That may be a writer's slip, but %s ends "
		"where it could have been cut, so no file is called unused",
		id_text(snapshot, &id), shortfall.text, buffer_text(&suspect));
}
