/*
 * The rows of an ancestry, grouped by the commits during which they were live.
 *
 * A row is measured once: when a commit deletes it, or else in the last
 * snapshot. The commit that added its file needs no reading. So however many
 * snapshots share a file, the whole history costs one scan and the deletes.
 */
#pragma once

#include "model/scan/changelog.h"
#include "model/scan/figures.h"

/* Rows that are in each commit from `birth` up to, but without, `death`. */
struct cohort {
	uint32_t birth, death;
	const struct figures *figures;
};

/* Starts zeroed. */
struct cohorts {
	VECTOR(struct cohort) all;
	struct arena arena;
};

/* `walk` is open and gross. `columns` are the first few of its rows'. */
MUST_CHECK int cohorts_measure(struct cohorts *out, struct changelog *walk,
			       const struct field *columns, struct error *err);

void cohorts_release(struct cohorts *cohorts);
