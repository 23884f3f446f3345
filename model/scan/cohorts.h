/*
 * The rows of an ancestry, grouped by the commits during which they were live.
 *
 * A row is measured once: when a commit deletes it, or else in the last
 * snapshot. The commit that added its file needs no reading. So however many
 * snapshots share a file, the whole history costs one scan and the deletes.
 */
#pragma once

#include "model/scan/changelog.h"
#include "model/scan/ledger.h"

/* `walk` is open and gross. The ledger's columns are the first of its rows'. */
MUST_CHECK int cohorts_measure(struct ledger *ledger, struct changelog *walk,
			       struct error *err);
