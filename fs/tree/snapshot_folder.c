/* A snapshot's folder, and a diff's. */
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"

static const struct snapshot *parent_of(const struct visit *visit)
{
	return metadata_parent(visit->now, visit->folder->subject.snapshot);
}

static bool has_parent(const struct visit *visit)
{
	return parent_of(visit);
}

static bool has_changes(const struct visit *visit)
{
	return has_parent(visit) ||
	       visit->folder->subject.snapshot->parent_id == NO_SNAPSHOT;
}

static bool has_list(const struct visit *visit)
{
	return snapshot_details(visit->folder->subject.snapshot)
		.manifest_list.len;
}

static bool is_at_home(const struct visit *visit)
{
	return !locator_redirects(&visit->now->context->locator);
}

static int prepare_parent(const struct visit *visit, struct node *node,
			  struct error *err)
{
	return link_bind_snapshot(node, visit->now, "../", parent_of(visit),
				  err);
}

static int prepare_list(const struct visit *visit, struct node *node,
			struct error *err)
{
	SCOPED(buffer_release) struct buffer recorded = { 0 };

	jscan_put_text(&recorded,
		       snapshot_details(node->subject.snapshot).manifest_list);
	TRY(buffer_check(&recorded, err));
	TRY(json_fields_check_location(buffer_span(&recorded), "manifest-list",
				       err));
	return raw_bind(node, visit->now, buffer_span(&recorded), UNKNOWN, err);
}

static int prepare_changes(const struct visit *visit, struct node *node,
			   struct error *err)
{
	(void)err;
	node_bind_base(node, parent_of(visit));
	return 0;
}

static const struct node_kind parent_kind = { .type = NODE_LINK,
					      .prepare = prepare_parent };
static const struct node_kind list_kind = { .type = NODE_FILE,
					    .prepare = prepare_list };

static const struct child diff_children[] = {
	{ "summary.txt", &diff_summary_txt },
	{ "schema.diff", &schema_diff },
	{ "files.tsv", &files_tsv },
	{ "added", .kind = &raw_files_kind, .variant = FOLDER_ADDED },
	{ "removed", .kind = &raw_files_kind, .variant = FOLDER_REMOVED },
	{ .group = row_children },
	{ 0 },
};

const struct node_kind diff_kind = { .children = diff_children };
const struct node_kind changes_kind = { .prepare = prepare_changes,
					.has_moved = node_lost_snapshot,
					.may_vanish = true,
					.children = diff_children };

static const struct child snapshot_children[] = {
	{ "summary.txt", &snapshot_summary_txt },
	{ "snapshot.json", &snapshot_json_file },
	{ "schema.txt", &schema_txt },
	{ "schema.json", &schema_json },
	{ "parent", .kind = &parent_kind, .exists = has_parent },
	{ .group = row_children },
	{ "files.tsv", &files_tsv },
	{ "columns.tsv", &columns_tsv },
	{ "partitions.tsv", &partitions_tsv },
	{ "manifests.tsv", &manifests_tsv },
	{ "data", .kind = &raw_files_kind, .variant = FOLDER_DATA },
	{ "deletes", .kind = &raw_files_kind, .variant = FOLDER_DELETES },
	{ "files", .kind = &files_kind },
	{ "partitions", .kind = &partitions_kind },
	{ "manifest-list.avro", .kind = &list_kind, .exists = has_list },
	{ "manifests", .kind = &manifests_kind },
	{ "changes", .kind = &changes_kind, .exists = has_changes },
	{ "pinned.metadata.json", &pinned_metadata_json, .exists = is_at_home },
	{ 0 },
};

/* It changes only in that `parent` and `changes` go when the parent expires. */
const struct node_kind snapshot_kind = { .children = snapshot_children,
					 .changes = true };
