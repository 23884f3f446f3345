/* Every table below a namespace, in a few figures from its metadata file. */
#pragma once

#include "model/catalog/catalog.h"

/* What a table does not record is UNKNOWN. */
struct survey_row {
	struct identifier name;
	bool is_namespace; /* one that could not be listed, or not all of it */
	const char *problem;	/* if set, there are no figures */
	int64_t last_commit_ms; /* when the current snapshot was made */
	int64_t records, files_bytes, data_files, delete_files;
	int64_t snapshots, format_version;
};

/* Starts zeroed. */
struct survey {
	VECTOR(struct survey_row) rows; /* by name */
	struct arena arena;
};

/*
 * Loads several tables at a time, and keeps none. What is wrong with one goes
 * in its row: only `namespace` itself, memory and the caller can fail the
 * whole.
 */
MUST_CHECK int survey_take(struct survey *survey, struct catalog *catalog,
			   struct identifier namespace, struct error *err);

void survey_release(struct survey *survey);
