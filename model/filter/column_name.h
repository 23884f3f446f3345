/* Finding the columns that a question names. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/limits.h"
#include "model/base/vector.h"
#include "model/types/field.h"

/* The columns that no schema has, by the specification's reserved ids. */
enum metadata_column {
	COLUMN_FILE = 2147483646,
	COLUMN_POS = 2147483645,
	COLUMN_CHANGE_TYPE = 2147483543,
	COLUMN_ROW_ID = 2147483540,
	COLUMN_LAST_UPDATED = 2147483539,
	/* Those of stored/ have ids that no table can give a column. */
	COLUMN_LIVE = -2,
	COLUMN_LAST_SNAPSHOT = -3,
};

/* Whether a column's values come, at least in part, from outside its file. */
static inline bool column_is_metadata(const struct field *field)
{
	return field->id == COLUMN_FILE || field->id == COLUMN_POS ||
	       field->id == COLUMN_ROW_ID || field->id == COLUMN_LAST_UPDATED ||
	       field->id == COLUMN_LIVE || field->id == COLUMN_LAST_SNAPSHOT;
}

/*
 * Replaces `out` by the name of a column of ours, which gains leading
 * underscores until no child of `taken` has it.
 */
void column_name_apart(struct buffer *out, const char *name,
		       const struct field *taken);

/* The names that a question can use. */
struct column_scope {
	const struct field *columns; /* a struct */
	bool has_lineage, has_changes, is_stored;
};

/* The way to a column, through the structs that hold it. */
struct column_path {
	const struct field *steps[LIMIT_DEPTH + 1];
	size_t depth; /* the last step is the column */
};

static inline const struct field *
column_path_end(const struct column_path *path)
{
	return path->steps[path->depth - 1];
}

/* Takes a name from the front of `text`. An error names the nearest column. */
MUST_CHECK int column_take(const struct column_scope *scope, struct span *text,
			   struct column_path *out, struct error *err);

/* Some columns, from any depth, side by side. */
struct column_list {
	/* A struct of the columns themselves, each named by its whole path. */
	struct field flat;
	/* What to ask a file for: each inside just the structs that hold it. */
	struct field nested;

	VECTOR(struct field) flat_fields, nested_fields;
};

void column_list_init(struct column_list *list);

/* Adds the column unless the list has it, and gives its place. */
MUST_CHECK int column_list_add(struct column_list *list,
			       const struct column_path *path,
			       struct arena *arena, size_t *index,
			       struct error *err);

/* Adds those children of a struct that the list lacks. */
MUST_CHECK int column_list_add_all(struct column_list *list,
				   const struct field *columns,
				   struct error *err);

void column_list_release(struct column_list *list);
