/* Making sure that no later version exists, before calling any file unused. */
#pragma once

#include "model/table/metadata.h"

/*
 * Refuses a pinned or an ambiguous version, and one that a later metadata file
 * follows which the search for the current one did not see. Commits from
 * `asked_ms` on, when the version was asked for, do not count. Refuses too
 * what a catalog has left parts out of.
 */
MUST_CHECK int latest_check(const struct metadata *metadata, int64_t asked_ms,
			    struct error *err);

/* Refuses a table that says that it is not the only user of its files. */
MUST_CHECK int latest_check_ownership(const struct metadata *metadata,
				      struct error *err);
