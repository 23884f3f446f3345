/* What all the tables of one mount share. Fixed once the mount starts. */
#pragma once

#include "model/base/memo.h"
#include "model/base/properties.h"
#include "model/io/storage.h"

struct remap {
	const char *from; /* both normalised */
	const char *to;
};

struct environment {
	struct properties properties; /* Iceberg's own, as the user gave them */
	size_t threads;
	size_t memory_bytes;
	int64_t refresh_ms; /* 0 for never */
	bool no_pruning;    /* for tables whose statistics lie */
	VECTOR(struct remap) remaps;

	/* If `confined`, only what lies below one of these may be read. */
	bool confined;
	VECTOR(const char *) allowed; /* normalised, with links resolved */
	const char *mountpoint; /* with links resolved; NULL without a mount */

	struct cache *derived;
	struct cache *content; /* NULL if it is turned off */
	size_t content_max_file_bytes;
	struct storage *local;
	struct arena arena; /* owns the strings above */
};

/* Makes the caches and local storage, once the settings are filled in. */
MUST_CHECK int environment_start(struct environment *env, struct error *err);

/* Adds a folder or prefix to `allowed`. */
MUST_CHECK int environment_allow(struct environment *env, const char *location,
				 struct error *err);

/* -EACCES unless a normalised location without links may be read. */
MUST_CHECK int environment_permit(const struct environment *env,
				  const char *location, struct error *err);

/*
 * Applies a remap to a normalised location, if one fits: that with the longest
 * OLD, and of equals the last.
 */
bool environment_remap(const struct environment *env, struct buffer *location);

/* Logs that `memory=` is too small for the work, the first time only. */
void environment_advise_memory(void);

void environment_drop_caches(const struct environment *env);
void environment_release(struct environment *env);
