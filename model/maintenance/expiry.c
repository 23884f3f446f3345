#include "model/maintenance/expiry.h"

enum {
	OWNER_RETAINED,
	OWNER_EXPIRED
};

static int retain_ref(bool *retained, const struct metadata *metadata,
		      const struct ref *ref, int64_t limit_ms,
		      struct error *err)
{
	SCOPED(vector_release) struct snapshot_list line = { 0 };
	const char *fallback = properties_get(
		&metadata->properties, "history.expire.min-snapshots-to-keep");
	int64_t keep = ref->min_snapshots_to_keep;
	const struct snapshot *head =
		metadata_snapshot(metadata, ref->snapshot_id);

	if (head)
		retained[metadata_index(metadata, head->id)] = true;
	if (!ref->is_branch)
		return 0;
	if (keep == UNKNOWN && fallback &&
	    !span_to_int64(span_of(fallback), &keep))
		return error_damaged(err,
				     "%s: history.expire.min-snapshots-to-keep "
				     "is not a number",
				     metadata->file);
	TRY(metadata_ancestry(metadata, head, &line, err));
	for (int64_t kept = 0; line.count; kept++) {
		const struct snapshot *snapshot = line.items[--line.count];

		if (kept >= MAX(keep, 1) && snapshot->timestamp_ms < limit_ms)
			break;
		retained[metadata_index(metadata, snapshot->id)] = true;
	}
	return 0;
}

static int list_files(struct expiry *expiry, struct error *err)
{
	const struct reachable *reachable = expiry->reachable;
	SCOPED(pointer_release)
	uint32_t *snapshots =
		calloc(reachable->snapshot_count + 1, sizeof(*snapshots));
	SCOPED(pointer_release) uint32_t *owners = NULL;

	if (!snapshots)
		return error_memory(err);
	for (size_t i = 0; i < reachable->snapshot_count; i++)
		snapshots[i] =
			expiry->retained[i] ? OWNER_RETAINED : OWNER_EXPIRED;
	TRY(reachable_owners(reachable, snapshots, &owners, err));
	for (size_t i = 0; i < reachable->statistics.count; i++) {
		const struct reachable_statistics *statistics =
			&reachable->statistics.items[i];

		if (statistics->snapshot == METADATA_ABSENT ||
		    expiry->retained[statistics->snapshot])
			owners[statistics->file] = OWNER_RETAINED;
		else if (owners[statistics->file] == REACHABLE_NOBODY)
			owners[statistics->file] = OWNER_EXPIRED;
	}
	for (size_t i = 0; i < reachable->files.count; i++)
		if (owners[i] == OWNER_EXPIRED &&
		    !reachable->files.items[i].missing)
			TRY(vector_add(&expiry->removed, err,
				       &reachable->files.items[i]));
	return 0;
}

int expiry_plan(struct expiry *expiry, const struct metadata *metadata,
		int64_t limit_ms, struct error *err)
{
	TRY(reachable_get(metadata, REACHABLE_CACHED, &expiry->reachable, err));
	TRY(reachable_check_sure(expiry->reachable, err));
	expiry->retained = calloc(metadata->snapshots.count + 1, sizeof(bool));
	if (!expiry->retained)
		return error_memory(err);
	for (size_t i = 0; i < metadata->named_refs.count; i++)
		TRY(retain_ref(expiry->retained, metadata,
			       &metadata->named_refs.items[i], limit_ms, err));

	return list_files(expiry, err);
}

void expiry_release(struct expiry *expiry)
{
	memo_drop(expiry->reachable);
	free(expiry->retained);
	vector_release(&expiry->removed);
}
