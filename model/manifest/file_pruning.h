/* Leaving out the manifests and files that hold no row that a filter wants. */
#pragma once

#include "model/filter/selection.h"
#include "model/manifest/manifest.h"

/* By the manifest's partition summaries alone, so it reads nothing. */
bool pruning_keeps_manifest(const struct filter *filter,
			    const struct table_context *context,
			    const struct manifest_file *file);

/* The files that pruning leaves in a group of manifests. Starts zeroed. */
struct kept_files {
	struct buffer *marks; /* for each manifest, 1 or 0 for each entry */
	size_t count;
};

/*
 * As manifest_group_load(), but first drops from the group each manifest in
 * which no file is kept. Delete files are judged by their partitions alone.
 */
MUST_CHECK int pruning_load(const struct filter *filter,
			    const struct table_context *context,
			    struct manifest_group *group,
			    struct kept_files *out, struct error *err);

void kept_files_release(struct kept_files *kept);
