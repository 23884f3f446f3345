/*
 * The metadata files in a version's log, its statistics files and, last, its
 * own file, with names. A memo.
 */
#pragma once

#include "model/table/file_names.h"
#include "model/table/metadata.h"

struct metadata_log {
	struct memo memo;
	VECTOR(struct span) locations; /* resolved, each with a NUL after it */
	struct file_names names;
	struct arena arena;
};

/* Holds the list, until memo_drop(). The files need not exist. */
MUST_CHECK int metadata_log_get(const struct metadata *metadata,
				const struct metadata_log **out,
				struct error *err);
