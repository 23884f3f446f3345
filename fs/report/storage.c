/* health/storage.tsv, missing.tsv and unreferenced.tsv. */
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/base/cancel.h"
#include "model/maintenance/latest_check.h"
#include "model/maintenance/missing_files.h"
#include "model/maintenance/storage_listing.h"

/* A younger file may belong to a write that is still running. */
#define GRACE_MS (3 * MILLIS_PER_DAY)

/* Gives a new array of the bytes that each owner alone reaches. */
static int exclusive_bytes(const struct reachable *reachable,
			   const uint32_t *snapshot_owners, size_t owner_count,
			   uint64_t **out, struct error *err)
{
	SCOPED(pointer_release) uint32_t *owners = NULL;

	TRY(reachable_owners(reachable, snapshot_owners, &owners, err));
	*out = calloc(owner_count + 1, sizeof(**out));
	if (!*out)
		return error_memory(err);
	for (size_t i = 0; i < reachable->files.count; i++)
		if (owners[i] < owner_count)
			(*out)[owners[i]] +=
				reachable->files.items[i].size_bytes;
	return 0;
}

static void put_cost(struct buffer *out, const struct snapshot *snapshot,
		     uint64_t reachable, uint64_t exclusive)
{
	tsv_id(out, snapshot->id);
	tsv_time(out, snapshot->timestamp_ms);
	tsv_count(out, (int64_t)reachable);
	tsv_count(out, (int64_t)exclusive);
	tsv_end(out);
}

static int put_snapshot_costs(struct buffer *out,
			      const struct metadata *metadata,
			      const struct reachable *reachable,
			      const uint64_t *bytes, uint32_t *owners,
			      struct error *err)
{
	SCOPED(vector_release) struct snapshot_list all = { 0 };
	SCOPED(pointer_release) uint64_t *exclusive = NULL;

	for (size_t i = 0; i < reachable->snapshot_count; i++)
		owners[i] = (uint32_t)i;
	TRY(exclusive_bytes(reachable, owners, reachable->snapshot_count,
			    &exclusive, err));
	TRY(metadata_by_age(metadata, &all, err));
	for (size_t i = 0; i < all.count; i++) {
		size_t at = metadata_index(metadata, all.items[i]->id);

		buffer_puts(out, "snapshot\t");
		snapshot_put_name(out, all.items[i]);
		buffer_putc(out, '\t');
		put_cost(out, all.items[i], bytes[at], exclusive[at]);
	}
	return 0;
}

/* A ref stands for its snapshot, which is all that expiry must leave it. */
static int put_ref_costs(struct buffer *out, const struct metadata *metadata,
			 const struct reachable *reachable,
			 const uint64_t *bytes, uint32_t *owners,
			 struct error *err)
{
	SCOPED(pointer_release) uint64_t *exclusive = NULL;
	const struct ref *refs = metadata->named_refs.items;
	size_t count = metadata->named_refs.count, at;

	for (size_t i = 0; i < reachable->snapshot_count; i++)
		owners[i] = REACHABLE_NOBODY;
	for (size_t i = 0; i < count; i++)
		if ((at = metadata_index(metadata, refs[i].snapshot_id)) !=
		    METADATA_ABSENT)
			owners[at] = owners[at] == REACHABLE_NOBODY ?
					     (uint32_t)i :
					     REACHABLE_SEVERAL;
	TRY(exclusive_bytes(reachable, owners, count, &exclusive, err));
	for (size_t i = 0; i < count; i++) {
		if ((at = metadata_index(metadata, refs[i].snapshot_id)) ==
		    METADATA_ABSENT)
			continue;
		buffer_puts(out, refs[i].is_branch ? "branch\t" : "tag\t");
		tsv_text(out, refs[i].name);
		put_cost(out, metadata->snapshots.items[at], bytes[at],
			 exclusive[i]);
	}
	return 0;
}

static int render_storage(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	const struct metadata *metadata = subject->metadata;
	SCOPED(memo_release) const struct reachable *reachable = NULL;
	SCOPED(pointer_release) uint64_t *bytes = NULL;
	SCOPED(pointer_release)
	uint32_t *owners =
		calloc(metadata->snapshots.count + 1, sizeof(*owners));

	if (!owners)
		return error_memory(err);
	TRY(reachable_get(metadata, REACHABLE_CACHED, &reachable, err));
	TRY(reachable_bytes(reachable, &bytes, err));
	tsv_header(out, "kind name snapshot_id committed_at reachable_bytes "
			"exclusive_bytes");
	TRY(put_snapshot_costs(out, metadata, reachable, bytes, owners, err));
	return put_ref_costs(out, metadata, reachable, bytes, owners, err);
}

static int render_missing(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	SCOPED(metadata_release) struct metadata *metadata = NULL;
	SCOPED(memo_release) const struct reachable *reachable = NULL;
	SCOPED(pointer_release) bool *missing = NULL;

	/* The latest, or what an expiry has just removed would count. */
	TRY(table_latest(subject->table, &metadata, err));
	TRY(reachable_get(metadata, REACHABLE_TOLERANT, &reachable, err));
	missing = calloc(reachable->files.count + 1, sizeof(*missing));
	if (!missing)
		return error_memory(err);
	TRY(missing_files_find(missing, metadata, reachable, err));
	tsv_header(out, "kind file_path snapshot_id");
	for (size_t i = 0; i < reachable->files.count; i++) {
		const struct reachable_file *file = &reachable->files.items[i];

		if (!missing[i])
			continue;
		tsv_text(out, span_of(reachable_kind_name(file->kind)));
		tsv_text(out, span_of(file->recorded));
		tsv_id(out,
		       file->snapshot == METADATA_ABSENT ?
			       NO_SNAPSHOT :
			       metadata->snapshots.items[file->snapshot]->id);
		tsv_end(out);
	}
	return 0;
}

static int render_unreferenced(const struct subject *subject,
			       struct buffer *out, struct error *err)
{
	SCOPED(metadata_release) struct metadata *metadata = NULL;
	SCOPED(memo_release) const struct reachable *reachable = NULL;
	SCOPED(storage_listing_release) struct storage_listing listing = { 0 };
	int64_t limit_ms = clock_wall_ms() - GRACE_MS;

	TRY(table_surely_latest(subject->table, &metadata, err));
	TRY(latest_check_ownership(metadata, err));
	TRY(reachable_get(metadata, REACHABLE_FRESH, &reachable, err));
	TRY(reachable_check_sure(reachable, err));
	TRY(storage_listing_take(&listing, metadata->context, err));
	TRY(storage_listing_keep_unreferenced(&listing, metadata, reachable,
					      err));
	tsv_header(out, "path size_in_bytes modified_at");
	for (size_t i = 0; i < listing.files.count; i++) {
		const struct listed_file *file = &listing.files.items[i];

		if (file->modified_ms > limit_ms)
			continue;
		tsv_text(out, span_of(file->location));
		tsv_count(out, (int64_t)file->size_bytes);
		tsv_time(out, file->modified_ms);
		tsv_end(out);
	}
	return 0;
}

const struct report storage_tsv = { DEPENDS_ON_VERSION, render_storage,
				    .is_cheap = cost_few_files_ever };
const struct report missing_tsv = { DEPENDS_ON_MOMENT, render_missing,
				    .is_cheap = cost_few_files_ever };
const struct report unreferenced_tsv = { DEPENDS_ON_MOMENT, render_unreferenced,
					 .is_cheap = cost_few_files_ever };
