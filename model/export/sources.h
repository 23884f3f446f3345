/*
 * Reading the data files that an export borrows from, for one open file. The
 * latest few stay open. Safe from several threads.
 */
#pragma once

#include "model/export/export.h"

#define SOURCE_LANES 16

/* A stretch of a data file that has been asked for. */
struct lane {
	uint32_t task;
	struct file_range window; /* empty if the lane is unused */
	uint64_t run_bytes;	  /* read without a jump, up to its end */
	uint64_t last_use;

	bool is_busy; /* whoever set this may set and use what follows */
	struct file *file, *view;
};

/* Set `scan`, and zero the rest. */
struct sources {
	const struct scan *scan;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t lane_free;
	struct lane lanes[SOURCE_LANES];
	uint64_t uses;
};

/* Reads `range` of the extent's data file. It ends within the extent. */
MUST_CHECK int sources_read(struct sources *sources,
			    const struct extent *extent,
			    struct file_range range, char *out,
			    struct error *err);

void sources_release(struct sources *sources);
