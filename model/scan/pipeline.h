/*
 * Runs a scan: decodes and converts rows in parallel, and hands the results
 * over in order, with bounded read-ahead. One thread at a time may call it.
 */
#pragma once

#include "model/scan/sink.h"

/* Every task gives at least one chunk, which may be empty. */
struct scan_chunk {
	struct scan_position start;
	struct buffer bytes;
	uint64_t skipped; /* as recall() gave it */
};

struct pipeline;

/* `scan` and the sink's context must outlive the pipeline. */
MUST_CHECK int pipeline_new(struct pipeline **out, const struct scan *scan,
			    struct scan_position from, struct scan_sink sink,
			    struct error *err);

/*
 * Gives 1, or 0 at the end. `chunk` starts zeroed, and its buffer is exchanged
 * for another. After a failure, only pipeline_free() may be called.
 */
MUST_CHECK int pipeline_next(struct pipeline *pipeline,
			     struct scan_chunk *chunk, struct error *err);

/* Stops the threads and waits for them. Accepts NULL. */
void pipeline_free(struct pipeline *pipeline);
DEFINE_RELEASE(pipeline_release, struct pipeline, pipeline_free)
