/* An open task: its file, and the means to tell which rows count. */
#pragma once

#include "model/filter/row_filter.h"
#include "model/scan/datafile.h"
#include "model/scan/equality_deletes.h"
#include "model/scan/row_view.h"
#include "model/scan/scan.h"

/* The deletes that apply to the file. Those settled already are positions. */
struct task_deletes {
	roaring_bitmap_t *positions;
	struct memo_holds sources; /* of those */
	VECTOR(const struct equality_table *) equalities;
};

/* Starts zeroed. Once open, safe from several threads. */
struct task_reader {
	const struct scan *scan;
	const struct scan_task *task;
	const struct filter *filter; /* or NULL */
	/* Its columns are the scan's, the deletes' keys and the filter's. */
	struct datafile file;
	struct task_deletes live_under;

	bool skips; /* rows that cannot count need not be read */
	/* The file's projection: in two halves with a scout, or else whole. */
	struct projection columns, filter_columns;

	struct field wanted;
	VECTOR(struct field) fields;
};

/* One thread's working space. Starts zeroed. */
struct task_scratch {
	struct buffer slots, digests, marks, matches;
	struct row_view view;
	struct row_filter filter;
	struct column scouted;
};

MUST_CHECK int task_reader_open(struct task_reader *reader,
				const struct scan *scan,
				const struct scan_task *task,
				struct error *err);

/* Whether the filter is applied ahead of the reading: see part_reader.h. */
static inline bool task_reader_scouts(const struct task_reader *reader)
{
	return reader->filter && reader->skips;
}

/* Sets `matches` in `scratch`, for a batch of the `filter_columns`. */
MUST_CHECK int task_reader_filter(const struct task_reader *reader,
				  const struct column *batch,
				  uint64_t first_row,
				  struct task_scratch *scratch,
				  struct error *err);

/* False if none of the file's rows from `begin` up to `end` can count. */
bool task_reader_may_keep(const struct task_reader *reader, uint64_t begin,
			  uint64_t end);

/*
 * The rows that count, past `skip`, in a batch that starts at `first_row`. The
 * scan's columns come first in `out`, which borrows from `scratch`.
 */
MUST_CHECK int task_reader_select(const struct task_reader *reader,
				  const struct column *batch,
				  uint64_t first_row, size_t skip,
				  struct task_scratch *scratch,
				  struct row_set *out, struct error *err);

/* Ends the file early. Its deletes stay loaded until the release. */
void task_reader_close(struct task_reader *reader);

void task_reader_release(struct task_reader *reader);
void task_scratch_release(struct task_scratch *scratch);
