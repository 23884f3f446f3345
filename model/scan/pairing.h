/* Finding the deleted row and the inserted one that have the same key. */
#pragma once

#include "model/scan/pipeline.h"
#include "model/scan/row_view.h"
#include "model/scan/spool.h"

/* Makes a plan that borrows its tasks read only its selection's key. */
MUST_CHECK int pairing_narrow(struct scan *scan, struct error *err);

/*
 * Makes `rows` show only the key of the scan's selection, and replaces their
 * scratch by a `struct digest` of each row's.
 */
MUST_CHECK int pairing_take_keys(const struct scan *scan,
				 struct scan_rows *rows, struct row_view *view,
				 struct error *err);

/* Some rows of one commit, all with the same change. */
struct pairing_source {
	uint32_t commit;
	enum change change;
	/* Its inserts may pair with the deletes of the commit before. */
	bool continues;
	bool counts_repeats;
};

struct pairing {
	/* The digests of keys, commit by commit. `task` indexes `sources`. */
	const struct spool *keys;
	const struct pairing_source *sources;
	size_t max_bytes;
	int (*take)(void *context, const struct spool_record *deleted,
		    const struct spool_record *inserted, struct error *err);
	void *context;

	/* Keys that a commit deletes, or inserts, twice. They pair with none.
	 */
	uint64_t repeated_keys;
};

/* Calls `take` for each pair, in no useful order. */
MUST_CHECK int pairing_run(struct pairing *pairing, struct error *err);
