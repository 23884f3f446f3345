/* Which of the files that a table's snapshots reach are not in storage. */
#pragma once

#include "model/maintenance/reachable.h"

/* Fills in a flag for each of `reachable->files`. */
MUST_CHECK int missing_files_find(bool *out, const struct metadata *metadata,
				  const struct reachable *reachable,
				  struct error *err);

/*
 * To those who may not list, a store refuses a file that is not there, rather
 * than say so. True if that may be why it has refused one: we may not list,
 * and our keys still open the version's own metadata file.
 */
bool missing_files_are_refused(const struct metadata *metadata);
