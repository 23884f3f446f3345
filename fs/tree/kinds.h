/* The kinds of node, by the source file that defines them. */
#pragma once

#include "fs/tree/listing.h"

/* leaves.c */
extern const struct node_kind raw_kind, link_kind;
/* table_folder.c */
extern const struct node_kind table_kind, status_kind;
/* revision_folders.c */
extern const struct node_kind snapshots_kind, refs_kind, at_kind, diffs_kind,
	logs_kind, expiries_kind, current_kind;
/* metadata_folders.c */
extern const struct node_kind metadata_kind, schemas_kind;
/* snapshot_folder.c */
extern const struct node_kind snapshot_kind, changes_kind, diff_kind;
/* file_folders.c. The variant of raw_files_kind is an `enum file_folder`. */
extern const struct node_kind raw_files_kind, files_kind, manifests_kind;
/* partition_folders.c */
extern const struct node_kind partitions_kind;
/* question_folders.c: groups for any folder that has rows, or a changelog. */
extern const struct child row_children[], changelog_children[], step_children[],
	pruned_file_children[];
/* namespace_folder.c */
extern const struct node_kind namespace_kind;

enum file_folder {
	FOLDER_DATA,
	FOLDER_DELETES,
	FOLDER_ADDED,
	FOLDER_REMOVED
};

/* For a row's `exists`. */
bool kinds_at_root(const struct visit *visit);

/* Makes the node a file of storage: one inode, wherever it is named. */
MUST_CHECK int raw_bind(struct node *node, const struct metadata *version,
			struct span recorded, int64_t recorded_size,
			struct error *err);

/* The same for a location that has been resolved. */
MUST_CHECK int raw_bind_location(struct node *node,
				 const struct metadata *version,
				 struct span location, int64_t recorded_size,
				 struct error *err);

/* Makes the node a link. Checks that `target` has not failed. */
MUST_CHECK int link_bind(struct node *node, const struct buffer *target,
			 struct error *err);

/* Makes the node a link, for one version, to `prefix` and a snapshot's name. */
MUST_CHECK int link_bind_snapshot(struct node *node,
				  const struct metadata *version,
				  const char *prefix,
				  const struct snapshot *snapshot,
				  struct error *err);
