/* ORC's run-length encodings. */
#pragma once

#include "model/format/orc/stream.h"

#define ORC_MAX_RUN 512
#define ORC_MAX_PATCHES 31
/* No run is longer, encoded or decoded. */
#define ORC_MAX_RUN_BYTES \
	((ORC_MAX_RUN + ORC_MAX_PATCHES + 4) * sizeof(uint64_t))

enum orc_run_kind {
	ORC_RUNS_BITS,	/* each yields a byte, 0 or 1 */
	ORC_RUNS_BYTES, /* each yields a byte */
	ORC_RUNS_V1,	/* each yields a 64-bit integer */
	ORC_RUNS_V2,	/* likewise */
};

/* Starts with `stream`, `kind` and `is_signed` set. */
struct orc_runs {
	struct orc_stream stream;
	enum orc_run_kind kind;
	bool is_signed;
	struct buffer decoded; /* whole runs */
	size_t taken;	       /* bytes of `decoded` that were handed out */
};

/* Lends the next `count` values, until the next call. */
MUST_CHECK int orc_runs_take(struct orc_runs *runs, size_t count,
			     const void **out, struct error *err);

void orc_runs_release(struct orc_runs *runs);
