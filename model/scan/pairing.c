#include "model/scan/pairing.h"

#include "model/base/digest_table.h"
#include "model/scan/cell.h"

/* What the latest commit to touch a key has done with it so far. */
struct key_state {
	struct spool_record last[CHANGE_INSERT + 1];
	uint8_t counts[CHANGE_INSERT + 1]; /* up to 2 */
	/* `last` still has the row that an earlier commit only deleted. */
	bool is_vacant;
	uint32_t source;
};

/* A vector and a table each grow by doubling, and a table is kept sparse. */
#define BYTES_PER_KEY \
	(2 * sizeof(struct key_state) + 4 * sizeof(struct digest_slot))

/* One go over a bucket, for one slice of the digests. */
struct pass {
	struct pairing *pairing;
	uint64_t slice, slices;
	struct digest_table places; /* in `states`, plus one */
	VECTOR(struct key_state) states;
};

int pairing_narrow(struct scan *scan, struct error *err)
{
	scan->columns = scan->selection->key.flat;
	scan->wanted = scan->selection->key.nested;
	return scan->requires_nothing ? scan_make_optional(scan, err) : 0;
}

/* Rows from before a table had lineage have no id, and are not the same row. */
static void set_apart_nulls(struct scan_rows *rows)
{
	struct digest *digests = buffer_items(rows->scratch);
	const struct row_set *set = &rows->rows;

	for (size_t i = 0; i < set->count; i++) {
		if (!cell_is_null(set->projection->children,
				  set->batch->children, set->slots[i]))
			continue;
		digests[i] = manifest_entry_identity(rows->entry);
		digest_add_number(&digests[i], rows->start.row + set->slots[i]);
	}
}

int pairing_take_keys(const struct scan *scan, struct scan_rows *rows,
		      struct row_view *view, struct error *err)
{
	const struct field *key = &scan->selection->key.flat;

	TRY(row_view_choose(view, &rows->rows, key, err));
	TRY(row_digest(&rows->rows, (struct row_key){ NULL, key->child_count },
		       rows->scratch, err));
	if (key->children[0].id == COLUMN_ROW_ID)
		set_apart_nulls(rows);
	return 0;
}

/* Ends the key's commit. */
static int settle(struct pairing *p, struct key_state *key, struct error *err)
{
	const struct pairing_source *source = &p->sources[key->source];
	const struct spool_record *deleted = &key->last[CHANGE_DELETE];
	const unsigned deletes = key->counts[CHANGE_DELETE],
		       inserts = key->counts[CHANGE_INSERT];
	const bool refills =
		key->is_vacant && source->continues &&
		p->sources[deleted->task].commit + 1 == source->commit;

	memset(key->counts, 0, sizeof(key->counts));
	key->is_vacant = deletes == 1 && !inserts;
	if (deletes > 1 || inserts > 1)
		p->repeated_keys += source->counts_repeats;
	else if (inserts && (deletes || refills))
		return p->take(p->context, deleted, &key->last[CHANGE_INSERT],
			       err);
	return 0;
}

static int note_row(struct pass *pass, const struct spool_record *row,
		    struct error *err)
{
	const struct pairing_source *sources = pass->pairing->sources;
	const enum change change = sources[row->task].change;
	struct digest_slot *slot =
		digest_table_claim(&pass->places, row->digest);
	struct key_state *key;

	if (!slot->value) {
		TRY(vector_add(&pass->states, err,
			       (struct key_state){ .source = row->task }));
		slot->value = pass->states.count;
	}
	key = &pass->states.items[slot->value - 1];
	if (sources[key->source].commit != sources[row->task].commit)
		TRY(settle(pass->pairing, key, err));
	key->source = row->task;
	key->last[change] = *row;
	if (key->counts[change] < 2)
		key->counts[change]++;
	return 0;
}

static int note_rows(void *context, const struct spool_record *rows,
		     size_t count, struct error *err)
{
	struct pass *pass = context;

	TRY(digest_table_reserve(&pass->places, count, err));
	for (size_t i = 0; i < count; i++)
		if (spool_slice(&rows[i], pass->slices) == pass->slice)
			TRY(note_row(pass, &rows[i], err));
	return 0;
}

static void pass_release(struct pass *pass)
{
	digest_table_release(&pass->places);
	vector_release(&pass->states);
}

static int pair_bucket(struct pairing *p, size_t bucket, struct error *err)
{
	const uint64_t count = p->keys->buckets[bucket].count;
	uint64_t slices = 1;

	while (count / slices * BYTES_PER_KEY > MAX(p->max_bytes, MIB))
		slices *= 2;
	for (uint64_t slice = 0; slice < slices; slice++) {
		SCOPED(pass_release)
		struct pass pass = { .pairing = p,
				     .slice = slice,
				     .slices = slices };

		TRY(spool_read(p->keys, bucket, note_rows, &pass, err));
		for (size_t i = 0; i < pass.states.count; i++)
			TRY(settle(p, &pass.states.items[i], err));
	}
	return 0;
}

int pairing_run(struct pairing *pairing, struct error *err)
{
	for (size_t bucket = 0; bucket < SPOOL_BUCKETS; bucket++)
		TRY(pair_bucket(pairing, bucket, err));
	return 0;
}
