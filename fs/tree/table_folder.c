/* A table's own folder, and the fixed folders in it. */
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"

bool kinds_at_root(const struct visit *visit)
{
	return !visit->folder->parent;
}

static bool has_current(const struct visit *visit)
{
	return visit->now->current;
}

const struct node_kind status_kind = {
	.children =
		(const struct child[]){
			{ "activity", &status_activity },
			{ "config", &status_config },
			{ "errors", &status_errors },
			{ "stats", &status_stats },
			{ 0 },
		},
	.needs_no_version = true,
};

static const struct node_kind health_kind = {
	.children =
		(const struct child[]){
			{ "summary.txt", &health_summary_txt },
			{ "storage.tsv", &storage_tsv },
			{ "missing.tsv", &missing_tsv },
			{ "unreferenced.tsv", &unreferenced_tsv },
			{ 0 },
		},
};

static int prepare_stored(const struct visit *visit, struct node *node,
			  struct error *err)
{
	(void)visit;
	(void)err;
	node->subject.is_stored = true;
	return 0;
}

static const struct node_kind stored_kind = {
	.prepare = prepare_stored,
	.children =
		(const struct child[]){
			{ "README", &stored_readme },
			{ .group = row_children },
			{ .group = pruned_file_children },
			{ 0 },
		},
};

/* Its text is the journal's. */
static const struct report commits_log = { .depends = DEPENDS_ON_MOUNT,
					   .text = "" };

static const struct child table_children[] = {
	{ "README", &table_readme },
	{ "table.json", &table_json },
	{ "schema.txt", &schema_txt },
	{ "schema.json", &schema_json },
	{ .group = row_children },
	{ "history.tsv", &history_tsv },
	{ "snapshots.tsv", &snapshots_tsv },
	{ "refs.tsv", &refs_tsv },
	{ "commits.log", &commits_log },
	{ "columns.tsv", &columns_tsv },
	{ "graph.txt", &graph_txt },
	{ "timeline.svg", &timeline_svg },
	{ .group = changelog_children },
	{ "current", .kind = &current_kind, .exists = has_current },
	{ "branches", .kind = &refs_kind, .variant = true },
	{ "tags", .kind = &refs_kind, .variant = false },
	{ "at", .kind = &at_kind },
	{ "diff", .kind = &diffs_kind },
	{ "log", .kind = &logs_kind },
	{ "stored", .kind = &stored_kind },
	{ "expire", .kind = &expiries_kind },
	{ "health", .kind = &health_kind },
	{ "metadata", .kind = &metadata_kind },
	{ "schemas", .kind = &schemas_kind },
	{ "snapshots", .kind = &snapshots_kind },
	{ ".icebergfs", .kind = &status_kind, .exists = kinds_at_root },
	{ 0 },
};

const struct node_kind table_kind = { .children = table_children,
				      .changes = true };
