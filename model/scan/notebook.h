/*
 * What sinks have made of each row of small files, kept in a temporary file. A
 * walk that comes back to thousands of files for a few rows of each then opens
 * every file once. It serves scans of one table, schema and question, and is
 * safe from several threads.
 */
#pragma once

#include "model/scan/sink.h"

/* One file's. A row that fails the filter has an empty note. */
struct notes {
	struct buffer bytes; /* the notes, and then `ends` */
	const uint32_t *ends;
	size_t row_count;
};

static inline struct span notes_of_row(const struct notes *notes, size_t row)
{
	return span_between(notes->bytes.data +
				    (row ? notes->ends[row - 1] : 0),
			    notes->bytes.data + notes->ends[row]);
}

MUST_CHECK int notebook_new(struct notebook **out, uint64_t max_file_bytes,
			    struct error *err);

/*
 * Gives 1 with the notes on the task's file, which it takes if they are not
 * there. Gives 0 if the file must be read as usual, as a damaged one is.
 * `notes` starts zeroed, and can be used again until its bytes are released.
 */
MUST_CHECK int notebook_look_up(const struct note_taker *taker,
				const struct scan *scan,
				const struct scan_task *task,
				struct notes *notes, struct error *err);

/* Whether every look-up since the last call has found notes. */
bool notebook_sufficed(struct notebook *notebook);

/* Accepts NULL. */
void notebook_free(struct notebook *notebook);
