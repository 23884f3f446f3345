/* Making sure that no later version exists, before calling any file unused. */
#pragma once

#include "model/table/metadata.h"

/*
 * Refuses a pinned or an ambiguous version, and one that a later metadata file
 * follows which the search for the current one did not see. Commits from
 * `asked_ms` on, when the version was asked for, do not count. Refuses too
 * where the table is not the only user of its files.
 */
MUST_CHECK int latest_check(const struct metadata *metadata, int64_t asked_ms,
			    struct error *err);
