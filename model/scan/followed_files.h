/*
 * All the data files that deletes matter to in some steps, each with its turns.
 * Step N leads from snapshot N to N + 1.
 */
#pragma once

#include "model/base/digest_table.h"
#include "model/scan/followed_file.h"
#include "model/scan/step.h"

/* Finds files by their entries' identity, and counts the copies of each. */
struct file_places {
	struct digest_table places; /* each plus one */
	VECTOR(size_t) copies;	    /* by place, in the latest snapshot */
};

/* Starts zeroed. */
struct followed_files {
	VECTOR(struct followed_file) files;
	struct file_places by_identity;
	/* The first snapshot's data files; NULL if no delete comes or goes. */
	const struct fileset *first;
	const struct fileset *first_deletes; /* a hold, or NULL */
};

/* The scan comes to hold `first`. */
MUST_CHECK int followed_files_build(struct followed_files *all,
				    struct scan *scan, struct steps steps,
				    struct error *err);

/* NULL if it is not followed. */
struct followed_file *followed_files_find(const struct followed_files *all,
					  const struct manifest_entry *entry);

void followed_files_release(struct followed_files *all);
