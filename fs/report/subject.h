/* What a folder or a generated file is about. */
#pragma once

#include "model/catalog/table.h"
#include "model/scan/diff.h"

/* Whatever does not apply is zero. */
struct subject {
	const struct environment *env;
	const char *settings; /* the text of .icebergfs/config */
	bool spreadsheet;
	struct catalog *catalog;
	struct identifier name; /* in the catalog; no levels at its root */

	/* References, which subject_copy() and subject_release() both list. */
	struct table *table;
	struct metadata *metadata; /* only for DEPENDS_ON_VERSION and _MOMENT */
	struct table_context *context;
	struct snapshot *snapshot;
	struct snapshot *base; /* where a diff starts; NULL for nothing */

	bool is_diff;
	bool is_log;	   /* of the commits that lead to `snapshot`, but not to
			      `base` */
	bool is_stored;	   /* about the files of all snapshots */
	bool may_be_stale; /* there, if `metadata` may not be the latest */
	const char *partition; /* K=V steps */
	/* The context's, when those steps were spelled. */
	int64_t partition_spelling;
	const char *manifest; /* recorded locations */
	const char *file;
	bool file_holds_deletes;
	const struct question *question;
	bool asks_change_type;	  /* somewhere in that question */
	int64_t schema_id;	  /* of a file in schemas/ */
	int64_t expire_before_ms; /* of a folder in expire/ */
};

/* The copy has references of its own, and borrows the same strings. */
struct subject subject_copy(const struct subject *subject);
void subject_release(struct subject *subject);

/* The one that it names, or else the current one, which may be NULL. */
static inline const struct snapshot *
subject_snapshot(const struct subject *subject)
{
	return subject->snapshot || !subject->metadata ?
		       subject->snapshot :
		       subject->metadata->current;
}

/* Whether it is about a line of commits, as a table's own folder is too. */
static inline bool subject_has_history(const struct subject *subject)
{
	return subject->is_log || (!subject->snapshot && !subject->is_stored);
}

/* The subject's files: of its snapshot, partition or manifest. */
struct fileset_query subject_files(const struct subject *subject,
				   enum fileset_content content);

/* The way from the subject's base to its snapshot. Names no schema. */
struct diff_query subject_diff(const struct subject *subject);
