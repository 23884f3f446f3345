/*
 * Reads, from one part of a task's file, as little as will give the rows that
 * count. Statistics rule out what they can. A first cursor, the scout, reads
 * the filter's columns in the rest, and a second follows it and reads the other
 * columns only where it found a match.
 */
#pragma once

#include "model/scan/task_reader.h"

/* Starts zeroed but for the first three. One thread at a time may use it. */
struct part_reader {
	const struct task_reader *task;
	size_t part;
	uint64_t from; /* rows of the file before this may be left out */

	bool has_begun;
	struct row_ranges candidates; /* for the scout */
	struct row_ranges wanted;     /* for the cursor */
	struct part_cursor *scout, *cursor;
	bool all_match;

	/* The rows that the scout found last, and how many have been read. */
	struct buffer matches; /* of uint32_t */
	size_t matches_taken;
};

/*
 * Replaces `batch`, and sets `rows` to its place in the file. It is empty where
 * the only news is that no more rows count before that place. The same
 * `scratch` must go with it to task_reader_select().
 */
MUST_CHECK int part_reader_next(struct part_reader *reader,
				struct task_scratch *scratch,
				struct column *batch, struct row_range *rows,
				struct error *err);

/* False at the end, and for a reader that is zeroed. */
bool part_reader_has_more(const struct part_reader *reader);

/* Leaves it zeroed. */
void part_reader_release(struct part_reader *reader);
