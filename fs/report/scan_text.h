/* The lines of one scan, as one section of a feed. */
#pragma once

#include "fs/report/lines.h"
#include "fs/report/report.h"
#include "model/scan/pipeline.h"

/* Starts zeroed, and must not move while it is open. */
struct scan_text {
	const struct scan *scan; /* a hold; NULL unless it is open */
	struct feed_position section;
	struct line_format format;
	struct pipeline *pipeline;
	/* The task in hand, and its bytes so far if seen from its start. */
	size_t task;
	uint64_t task_bytes;
	bool task_is_whole;
};

/*
 * Goes on from `request->from`. Takes over the hold on `scan`, come what may.
 */
MUST_CHECK int scan_text_open(struct scan_text *text, const struct scan *scan,
			      const struct line_layout *layout,
			      const struct feed_request *request,
			      struct error *err);

/* As a feed's `next`. */
MUST_CHECK int scan_text_next(struct scan_text *text, struct feed_chunk *chunk,
			      struct error *err);

/* Leaves it zeroed. */
void scan_text_release(struct scan_text *text);

/* Makes `chunk` the header, which is section 0 of a feed, and gives 1. */
MUST_CHECK int scan_text_header(struct feed_chunk *chunk,
				const struct line_layout *layout,
				struct error *err);
