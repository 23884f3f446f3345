/*
 * A data file followed through several snapshots in a row: which of its rows
 * are deleted in which of them, and from that, what each commit does to it.
 * Every kind of delete comes down to erasures, so they are combined only here.
 */
#pragma once

#include "model/scan/position_deletes.h"

enum erased_by {
	ERASED_BY_POSITION,
	ERASED_BY_VECTOR, /* which overrules positions while it lives */
	ERASED_BY_KEY
};

/* Rows that are deleted for as long as some delete file lives. */
struct erasure {
	struct lifetime life;
	enum erased_by by;
	roaring_bitmap_t *rows; /* owned; NULL for none */
};

/* The file in one snapshot. Bitmaps are owned, and NULL where empty. */
struct row_turn {
	uint32_t snapshot;
	roaring_bitmap_t *deleted, *restored; /* since the snapshot before */
	roaring_bitmap_t *dead; /* all that are deleted, if it is in `whole` */
};

/* Set the first three, and zero the rest. */
struct followed_file {
	const struct manifest_entry *entry;
	struct entry_origin origin;
	struct lifetime life; /* from its first snapshot to its last */
	/* The snapshots in which all its live rows are wanted, ascending. */
	VECTOR(uint32_t) whole;

	VECTOR(struct erasure) erasures;
	VECTOR(struct row_turn) turns; /* ascending */
	bool was_read;		       /* for its keys */
};

/* Delete files, of which only this much is known. */
struct delete_times {
	uint32_t first_birth, first_change, last_change;
};

/* False if none of those delete files can have a part in the file's turns. */
static inline bool followed_file_may_turn(const struct followed_file *file,
					  struct delete_times times)
{
	return (times.last_change > file->life.born &&
		times.first_change < file->life.died) ||
	       (file->whole.count &&
		times.first_birth <= file->whole.items[file->whole.count - 1]);
}

/* The same, for the files of a group that apply to it. */
static inline bool followed_file_minds(const struct followed_file *file,
				       const struct delete_group *group)
{
	const struct delete_item *oldest = &group->items[group->first];

	return followed_file_may_turn(
		file,
		(struct delete_times){ .first_birth = oldest->first_birth,
				       .last_change = oldest->last_change });
}

/* Replaces `turns` by what follows from the erasures. */
MUST_CHECK int followed_file_replay(struct followed_file *file,
				    struct error *err);

/* NULL if no row comes or goes there, and no `dead` one is wanted. */
const struct row_turn *followed_file_turn(const struct followed_file *file,
					  uint32_t snapshot);

void followed_file_release(struct followed_file *file);
