/*
 * Which files the snapshots of one version keep alive. A memo, made by parsing
 * each manifest list and each manifest once.
 */
#pragma once

#include "model/manifest/manifest.h"
#include "model/table/metadata.h"

/* The first three are those of `enum entry_content`. */
enum reachable_kind {
	REACHABLE_MANIFEST = CONTENT_KINDS,
	REACHABLE_MANIFEST_LIST,
	REACHABLE_STATISTICS,
	REACHABLE_KINDS
};

struct reachable_file {
	const char *location; /* resolved; locally, without links */
	const char *path;     /* resolved, but with links not followed */
	const char *recorded;
	uint64_t size_bytes; /* real if local; else as recorded */
	size_t snapshot;     /* the first that names it, or METADATA_ABSENT */
	uint8_t kind;
	bool missing; /* known only for local files */
};

/* Files that are reached together: a manifest's, or a list's. */
struct reachable_bundle {
	VECTOR(uint32_t) members;
};

/* A statistics file, with the snapshot that it describes. */
struct reachable_statistics {
	uint32_t file;
	size_t snapshot;
};

struct reachable {
	struct memo memo;
	VECTOR(struct reachable_file) files;
	VECTOR(struct reachable_bundle)
	bundles; /* each with numbers of files */
	/* For each of the version's snapshots, numbers of bundles. */
	struct reachable_bundle *snapshots;
	size_t snapshot_count;

	VECTOR(struct reachable_statistics) statistics;

	const char *doubt; /* why files may be lacking here, or NULL */

	struct map locations; /* numbers the files */
	/* Recorded locations, so that each is resolved only once. */
	struct map recorded;
	VECTOR(uint32_t) file_of; /* for each of those */
	struct arena arena;
};

enum reachable_mode {
	REACHABLE_CACHED,
	REACHABLE_FRESH,    /* looks at storage anew, and is not kept */
	REACHABLE_TOLERANT, /* that, and a missing manifest or list is no
			       failure */
};

/* Holds the result, until memo_drop(). */
MUST_CHECK int reachable_get(const struct metadata *metadata,
			     enum reachable_mode mode,
			     const struct reachable **out, struct error *err);

/* For what people delete by: fails if a file that was cut could hide some. */
MUST_CHECK int reachable_check_sure(const struct reachable *reachable,
				    struct error *err);

/* The number of the file that is recorded so, or MAP_ABSENT. */
size_t reachable_find(const struct reachable *reachable, struct span recorded);

const char *reachable_kind_name(uint8_t kind);

#define REACHABLE_NOBODY UINT32_MAX
#define REACHABLE_SEVERAL (UINT32_MAX - 1)

/*
 * Given an owner for each snapshot, or REACHABLE_NOBODY, gives a new array with
 * the one owner that reaches each file, or one of the two values above.
 */
MUST_CHECK int reachable_owners(const struct reachable *reachable,
				const uint32_t *snapshot_owners, uint32_t **out,
				struct error *err);

/* Gives a new array of the bytes that each snapshot reaches. */
MUST_CHECK int reachable_bytes(const struct reachable *reachable,
			       uint64_t **out, struct error *err);
