#include "fs/report/history.h"

#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/base/cancel.h"
#include "model/scan/changelog.h"

/* Climbs from both, or each fast-forward would cost the whole history. */
static bool descends_from(const struct metadata *metadata, int128_t id,
			  int128_t ancestor)
{
	const struct snapshot *snapshot = metadata_snapshot(metadata, id);
	const struct snapshot *other = metadata_snapshot(metadata, ancestor);

	for (size_t left = metadata->snapshots.count;
	     snapshot && left && ancestor != NO_SNAPSHOT; left--) {
		if (snapshot->parent_id == ancestor)
			return true;
		if (other && other->parent_id == id)
			return false;
		other = other ? metadata_parent(metadata, other) : NULL;
		snapshot = metadata_parent(metadata, snapshot);
	}
	return false;
}

static enum history_event classify(const struct metadata *metadata,
				   size_t index, bool was_current)
{
	const struct log_entry *entry = &metadata->log.items[index];
	const struct snapshot *snapshot =
		metadata_snapshot(metadata, entry->snapshot_id);
	int128_t before = index ? entry[-1].snapshot_id : NO_SNAPSHOT;

	if (!index ||
	    (!was_current && snapshot && snapshot->parent_id == before))
		return EVENT_COMMIT;
	if (descends_from(metadata, before, entry->snapshot_id))
		return EVENT_ROLLBACK;
	/* Expiry leaves gaps, but a commit is logged at its own time. */
	return !was_current && (!snapshot ||
				snapshot->timestamp_ms == entry->timestamp_ms) ?
		       EVENT_COMMIT :
		       EVENT_SWITCH;
}

static void mark_undone(struct history *history,
			const struct metadata *metadata,
			const struct log_entry *rollback)
{
	for (int128_t id = rollback[-1].snapshot_id;
	     id != rollback->snapshot_id;
	     id = metadata_snapshot(metadata, id)->parent_id)
		history->was_undone[metadata_index(metadata, id)] = true;
}

int history_read(struct history *history, const struct metadata *metadata,
		 struct error *err)
{
	SCOPED(vector_release) struct snapshot_list line = { 0 };

	history->events =
		calloc(metadata->log.count + 1, sizeof(*history->events));
	history->is_current_ancestor =
		calloc(metadata->snapshots.count + 1, sizeof(bool));
	history->was_current =
		calloc(metadata->snapshots.count + 1, sizeof(bool));
	history->was_undone =
		calloc(metadata->snapshots.count + 1, sizeof(bool));
	if (!history->events || !history->was_undone ||
	    !history->is_current_ancestor || !history->was_current)
		return error_memory(err);
	TRY(metadata_ancestry(metadata, metadata->current, &line, err));
	for (size_t i = 0; i < line.count; i++)
		history->is_current_ancestor[metadata_index(
			metadata, line.items[i]->id)] = true;
	for (size_t i = 0; i < metadata->log.count; i++) {
		size_t at = metadata_index(metadata,
					   metadata->log.items[i].snapshot_id);

		TRY(cancel_check(err));
		history->events[i] = (uint8_t)classify(
			metadata, i,
			at != METADATA_ABSENT && history->was_current[at]);
		if (at != METADATA_ABSENT)
			history->was_current[at] = true;
		if (history->events[i] == EVENT_ROLLBACK)
			mark_undone(history, metadata, &metadata->log.items[i]);
	}
	return 0;
}

void history_release(struct history *history)
{
	free(history->events);
	free(history->is_current_ancestor);
	free(history->was_current);
	free(history->was_undone);
}

/* The five cells that both files have after the snapshot's id. */
static struct snapshot_summary put_commit(struct buffer *out,
					  const struct snapshot *snapshot)
{
	struct snapshot_summary summary = snapshot_summary(snapshot);

	tsv_id(out, snapshot->parent_id);
	tsv_json_text(out, summary.operation);
	tsv_count(out, summary.added_records);
	tsv_count(out, summary.deleted_records);
	tsv_count(out, summary.total_records);
	return summary;
}

/* A summary's totals of records include those that delete files remove. */
static void put_deletes_and_schema(struct buffer *out,
				   const struct snapshot *snapshot,
				   const struct snapshot_summary *summary)
{
	tsv_count(out, summary->total_delete_files);
	tsv_count(out, summary->total_position_deletes);
	tsv_count(out, summary->total_equality_deletes);
	tsv_count(out, snapshot_details(snapshot).schema_id);
}

static int render_history(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	static const char *const events[] = { "commit", "rollback", "switch" };
	SCOPED(history_release) struct history history = { 0 };
	const struct metadata *metadata = subject->metadata;

	TRY(history_read(&history, metadata, err));
	tsv_header(
		out,
		"made_current_at snapshot_id parent_id operation added_records "
		"deleted_records total_records is_current_ancestor event "
		"total_delete_files total_position_deletes "
		"total_equality_deletes schema_id");
	for (size_t i = 0; i < metadata->log.count; i++) {
		const struct log_entry *entry = &metadata->log.items[i];
		size_t at = metadata_index(metadata, entry->snapshot_id);
		struct snapshot_summary summary = { 0 };

		tsv_time(out, entry->timestamp_ms);
		tsv_id(out, entry->snapshot_id);
		if (at == METADATA_ABSENT)
			buffer_repeat(out, '\t', 5);
		else
			summary =
				put_commit(out, metadata->snapshots.items[at]);
		buffer_printf(out, "%s\t%s\t",
			      at != METADATA_ABSENT &&
					      history.is_current_ancestor[at] ?
				      "true" :
				      "false",
			      events[history.events[i]]);
		if (at == METADATA_ABSENT)
			buffer_repeat(out, '\t', 4);
		else
			put_deletes_and_schema(
				out, metadata->snapshots.items[at], &summary);
		tsv_end(out);
	}
	return 0;
}

static void put_snapshots_header(struct buffer *out)
{
	tsv_header(out,
		   "committed_at snapshot_id parent_id operation added_records "
		   "deleted_records total_records added_data_files "
		   "deleted_data_files total_data_files total_delete_files "
		   "total_files_size sequence_number schema_id engine");
}

static void put_snapshot(struct buffer *out, const struct snapshot *snapshot)
{
	struct snapshot_details details;
	struct snapshot_summary summary;

	tsv_time(out, snapshot->timestamp_ms);
	tsv_id(out, snapshot->id);
	summary = put_commit(out, snapshot);
	details = snapshot_details(snapshot);
	tsv_count(out, summary.added_data_files);
	tsv_count(out, summary.deleted_data_files);
	tsv_count(out, summary.total_data_files);
	tsv_count(out, summary.total_delete_files);
	tsv_count(out, summary.total_files_size);
	tsv_count(out, details.sequence_number);
	tsv_count(out, details.schema_id);
	put_engine(out, &summary);
	buffer_putc(out, '\n');
}

int history_put_snapshots(struct buffer *out, const struct metadata *metadata,
			  const bool *skip, struct error *err)
{
	SCOPED(vector_release) struct snapshot_list all = { 0 };

	TRY(metadata_by_age(metadata, &all, err));
	put_snapshots_header(out);
	for (size_t i = 0; i < all.count; i++)
		if (!skip || !skip[metadata_index(metadata, all.items[i]->id)])
			put_snapshot(out, all.items[i]);
	return 0;
}

static int render_snapshots(const struct subject *subject, struct buffer *out,
			    struct error *err)
{
	return history_put_snapshots(out, subject->metadata, NULL, err);
}

static int render_log(const struct subject *subject, struct buffer *out,
		      struct error *err)
{
	const struct changelog_query query = { .metadata = subject->metadata,
					       .last = subject->snapshot,
					       .except = subject->base };
	SCOPED(changelog_release) struct changelog walk = { 0 };

	TRY(changelog_open(&walk, &query, err));
	put_snapshots_header(out);
	for (size_t i = 0; i < walk.commits.count; i++)
		put_snapshot(out, walk.commits.items[i]);
	return 0;
}

static int render_refs(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	const struct metadata *metadata = subject->metadata;

	(void)err;
	tsv_header(out,
		   "name type snapshot_id committed_at max_reference_age_in_ms "
		   "min_snapshots_to_keep max_snapshot_age_in_ms");
	for (size_t i = 0; i < metadata->named_refs.count; i++) {
		const struct ref *ref = &metadata->named_refs.items[i];
		const struct snapshot *snapshot =
			metadata_snapshot(metadata, ref->snapshot_id);

		tsv_text(out, ref->name);
		buffer_puts(out, ref->is_branch ? "branch\t" : "tag\t");
		tsv_id(out, ref->snapshot_id);
		buffer_printf(
			out, "%s\t",
			snapshot ? humanize_time(snapshot->timestamp_ms).text :
				   "");
		tsv_count(out, ref->max_ref_age_ms);
		tsv_count(out, ref->min_snapshots_to_keep);
		tsv_count(out, ref->max_snapshot_age_ms);
		tsv_end(out);
	}
	return 0;
}

const struct report history_tsv = { DEPENDS_ON_VERSION, render_history };
const struct report snapshots_tsv = { DEPENDS_ON_VERSION, render_snapshots };
const struct report log_snapshots_tsv = { DEPENDS_ON_VERSION, render_log };
const struct report refs_tsv = { DEPENDS_ON_VERSION, render_refs };
