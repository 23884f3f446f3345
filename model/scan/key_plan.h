/*
 * Which equality delete files must be tried against which followed files, as
 * far as metadata can tell. It reads no data or delete file.
 */
#pragma once

#include "model/scan/key_ranges.h"
#include "model/scan/row_digest.h"

/* A set of equality columns. */
struct key_kind {
	struct digest identity;
	struct row_key key;
	struct field columns;	     /* as equality_columns() gives them */
	const struct field **leaves; /* the field of each id */
};

struct key_group {
	struct delete_group files;
	const struct key_kind *kind;
	struct key_ranges all, untaken;
};

/* A group that applies to a followed file. */
struct key_use {
	size_t group, first;   /* `first` as in a `struct delete_group` */
	struct bounds *bounds; /* the data file's, for each column */
};

struct key_uses {
	struct key_use *items;
	size_t count;
};

/* Set the first five, and zero the rest. */
struct key_plan {
	const struct table_context *context;
	const struct schema *schema;
	const struct delete_index *index;
	struct followed_file *files;
	size_t file_count;

	VECTOR(struct key_kind *) kinds;
	VECTOR(struct key_group) groups;
	struct key_uses *uses; /* by file */
	/* The places in the index of what key_plan_take() has found. */
	VECTOR(size_t) taken;

	struct memo_holds held; /* the bytes of bounds */
	struct arena arena;
};

/* A file has no uses if it has no turns, and no equality delete can add one. */
MUST_CHECK int key_plan_build(struct key_plan *plan, struct error *err);

/*
 * Whether a delete file can hold a key of the file at that place; with
 * `turning`, only if it can have a part in its turns too.
 */
bool key_plan_meets(const struct key_plan *plan, size_t file, bool turning);

/* Adds all such delete files to `taken`, unless they were taken before. */
MUST_CHECK int key_plan_take(struct key_plan *plan, size_t file, bool turning,
			     struct error *err);

void key_plan_release(struct key_plan *plan);
