#include "model/scan/noted_digests.h"

int notes_put_digests(const struct scan_rows *rows, struct buffer *out,
		      struct buffer *ends, struct error *err)
{
	size_t end = out->len;

	buffer_put(out, buffer_span(rows->scratch));
	for (size_t i = 0; i < rows->rows.count; i++) {
		end += sizeof(struct digest);
		buffer_append(ends, &end, sizeof(end));
	}
	return buffer_check(out, err);
}

int notes_get_digests(const struct scan_rows *rows, struct error *err)
{
	struct digest *digests = buffer_resize(
		rows->scratch, rows->rows.count * sizeof(*digests));

	if (!digests)
		return error_memory(err);
	for (size_t i = 0; i < rows->rows.count; i++)
		memcpy(&digests[i],
		       notes_of_row(rows->notes, rows->rows.slots[i]).data,
		       sizeof(*digests));
	return 0;
}

static int take_digests(const void *key, const struct scan_rows *rows,
			struct buffer *out, struct buffer *ends,
			struct error *err)
{
	TRY(scan_rows_digest(rows, *(const struct row_key *)key, err));
	return notes_put_digests(rows, out, ends, err);
}

struct note_taker digest_taker(struct notebook *notebook,
			       const struct row_key *key)
{
	const struct span ids = { (const char *)key->ids,
				  key->ids ? key->count * sizeof(*key->ids) :
					     0 };

	return (struct note_taker){ notebook, digest_of(ids), take_digests,
				    key };
}

int scan_rows_digest(const struct scan_rows *rows, struct row_key key,
		     struct error *err)
{
	return rows->notes ? notes_get_digests(rows, err) :
			     row_digest(&rows->rows, key, rows->scratch, err);
}
