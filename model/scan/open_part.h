/* The steps of a pipeline's work on one part of a file. None takes a lock. */
#pragma once

#include "model/scan/notebook.h"
#include "model/scan/part_reader.h"
#include "model/scan/pipeline.h"

/* The output of one batch. */
struct batch_output {
	struct batch_output *next;
	struct scan_chunk chunk;
	uint64_t end_row; /* of the batch; 0 if there was none */
	bool ready;
	int rc;
	struct error err;
};

/* A task's file, shared by its open parts. */
struct open_task {
	struct task_reader task_reader;
	size_t index;
	size_t parts; /* that still refer to it */
};

/* One part of a file. Parts are listed in the order of their output. */
struct open_part {
	struct open_part *next;
	struct open_task *task;
	size_t weight;
	struct batch_output *first, *last;
	size_t queued_bytes;
	bool busy; /* a thread is decoding, and owns what follows */
	bool finished;
	/* The task has a further part, which is still to be opened. */
	bool has_sequel;

	struct part_reader reader;
	size_t index;
	uint64_t row, wanted_from;
};

/* What one thread keeps from batch to batch. Starts zeroed. */
struct worker {
	struct column batch;
	struct task_scratch selecting;
	struct buffer scratch;
	struct notes notes;
};

/*
 * Opens the part, and its task's file if it is the first. Gives 1 if there are
 * rows to read, and says whether the task has a further part. If the sink can
 * do without the file, `output` is the whole task's.
 */
MUST_CHECK int open_part_begin(struct open_part *part, struct worker *w,
			       const struct scan *scan,
			       const struct scan_sink *sink,
			       struct batch_output *output, bool *has_sequel);

/*
 * Puts the part's next batch in the worker, and gives 1 unless it is empty. It
 * starts at *row, and the part's own `row` moves past it.
 */
MUST_CHECK int open_part_decode(struct open_part *part, struct worker *w,
				uint64_t *row, struct error *err);

/* Has the sink turn the live rows of the worker's batch into `output`. */
MUST_CHECK int worker_convert(struct worker *w, const struct scan_sink *sink,
			      const struct open_task *task, uint64_t row,
			      struct batch_output *output);

/* Leaves the worker zeroed. */
void worker_release(struct worker *w);
