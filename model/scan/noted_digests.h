/* Digests as notes. A sink has them in its rows' scratch, one for each row. */
#pragma once

#include "model/scan/notebook.h"

/* Ends a taker's work, once it has the digests. */
MUST_CHECK int notes_put_digests(const struct scan_rows *rows,
				 struct buffer *out, struct buffer *ends,
				 struct error *err);

/* Gets them back, for rows that come with notes. */
MUST_CHECK int notes_get_digests(const struct scan_rows *rows,
				 struct error *err);

/* For a sink that wants the digests of `key`, which must outlive it. */
struct note_taker digest_taker(struct notebook *notebook,
			       const struct row_key *key);

/* As row_digest() into the rows' scratch, or else from that taker's notes. */
MUST_CHECK int scan_rows_digest(const struct scan_rows *rows,
				struct row_key key, struct error *err);
