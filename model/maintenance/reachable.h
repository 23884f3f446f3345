/*
 * Which files the snapshots of one version keep alive. A memo, made by parsing
 * each manifest list and each manifest once.
 */
#pragma once

#include "model/manifest/manifest.h"
#include "model/table/metadata.h"

/* The first three are those of `enum entry_content`. */
enum reach_kind {
	REACH_MANIFEST = CONTENT_KINDS,
	REACH_MANIFEST_LIST,
	REACH_STATISTICS,
	REACH_KINDS
};

struct reach_file {
	const char *location; /* resolved; locally, without links */
	const char *path;     /* resolved, but with links not followed */
	const char *recorded;
	uint64_t size_bytes; /* real if local; else as recorded */
	size_t snapshot;     /* the first that names it, or METADATA_ABSENT */
	uint8_t kind;
	bool missing; /* known only for local files */
};

/* Files that are reached together: a manifest's, or a list's. */
struct reach_bundle {
	VECTOR(uint32_t) members;
};

/* A statistics file, with the snapshot that it describes. */
struct reach_statistics {
	uint32_t file;
	size_t snapshot;
};

struct reach {
	struct memo memo;
	VECTOR(struct reach_file) files;
	VECTOR(struct reach_bundle) bundles; /* each with numbers of files */
	/* For each of the version's snapshots, numbers of bundles. */
	struct reach_bundle *snapshots;
	size_t snapshot_count;

	VECTOR(struct reach_statistics) statistics;

	struct map locations; /* numbers the files */
	struct arena arena;
};

enum reach_mode {
	REACH_CACHED,
	REACH_FRESH,	/* looks at storage anew, and is not kept */
	REACH_TOLERANT, /* that, and a missing manifest or list is no failure */
};

/* Holds the result, until memo_drop(). */
MUST_CHECK int reach_get(const struct metadata *metadata, enum reach_mode mode,
			 const struct reach **out, struct error *err);

const char *reach_kind_name(uint8_t kind);

#define REACH_NOBODY UINT32_MAX
#define REACH_SEVERAL (UINT32_MAX - 1)

/*
 * Given an owner for each snapshot, or REACH_NOBODY, gives a new array with the
 * one owner that reaches each file, or one of the two values above.
 */
MUST_CHECK int reach_owners(const struct reach *reach,
			    const uint32_t *snapshot_owners, uint32_t **out,
			    struct error *err);

/* Gives a new array of the bytes that each snapshot reaches. */
MUST_CHECK int reach_bytes(const struct reach *reach, uint64_t **out,
			   struct error *err);
