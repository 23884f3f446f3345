/*
 * Finds the equality delete files of one group whose keys can be in a data
 * file, by their recorded bounds, without trying each. It is a binary tree over
 * the group, in which a node covers all the files below it.
 */
#pragma once

#include "model/scan/followed_file.h"
#include "model/types/bounds.h"

/* Set the first two, and zero the rest. */
struct key_ranges {
	const struct field *const *columns; /* of the key */
	size_t column_count;

	size_t leaves;
	struct key_range *nodes;
	struct bounds *bounds; /* `column_count` for each node */
};

struct key_range_query {
	size_t first;		     /* the oldest delete file that applies */
	const struct bounds *bounds; /* the data file's, for each column */
	/* Optional: only the files that may have a part in this one's turns. */
	const struct followed_file *turning;
};

/* `bounds` has each file's, column by column. Their bytes are borrowed. */
MUST_CHECK int key_ranges_init(struct key_ranges *ranges,
			       const struct delete_group *group,
			       const struct bounds *bounds, struct error *err);

#define KEY_RANGES_NONE SIZE_MAX

/* The place in the group of a file that fits, or KEY_RANGES_NONE. */
size_t key_ranges_find(const struct key_ranges *ranges,
		       const struct key_range_query *query);

/* From now on, that file is not found. */
void key_ranges_remove(struct key_ranges *ranges, size_t place);

void key_ranges_release(struct key_ranges *ranges);
