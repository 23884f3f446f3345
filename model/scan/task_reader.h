/* An open task: its file, and the means to tell which rows count. */
#pragma once

#include "model/scan/datafile.h"
#include "model/scan/equality_deletes.h"
#include "model/scan/scan.h"

/* The deletes of one snapshot that apply to the file. */
struct sieve_deletes {
	roaring_bitmap_t *positions;
	struct memo_holds sources; /* of those */
	VECTOR(const struct equality_table *) equalities;
};

/* Starts zeroed. Once open, safe from several threads. */
struct sieve {
	const struct scan_task *task;
	/* Its columns are the scan's, and then any that only deletes need. */
	struct datafile file;
	struct sieve_deletes live_under, dead_under;

	struct field wanted;
	VECTOR(struct field) columns;
};

/* One thread's working space. Starts zeroed. */
struct sieve_scratch {
	struct buffer slots, digests, marks;
};

MUST_CHECK int sieve_open(struct sieve *sieve, const struct scan *scan,
			  const struct scan_task *task, struct error *err);

/* False if none of the file's rows from `begin` up to `end` can count. */
bool sieve_may_keep(const struct sieve *sieve, uint64_t begin, uint64_t end);

/* The rows that count, past `skip`, in a batch that starts at `first_row`. */
MUST_CHECK int sieve_select(const struct sieve *sieve,
			    const struct column *batch, uint64_t first_row,
			    size_t skip, struct sieve_scratch *scratch,
			    struct row_set *out, struct error *err);

void sieve_release(struct sieve *sieve);
void sieve_scratch_release(struct sieve_scratch *scratch);
