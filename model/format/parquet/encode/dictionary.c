#include "model/format/parquet/encode/dictionary.h"

#include "model/base/cursor.h"
#include "model/base/hash.h"

#define MAX_ENTRIES 16384
#define FIRST_TABLE_LEN 64
/* In a translation: the entry has been met, and will soon have its code. */
#define AWAITED UINT16_MAX

static struct span entry_at(const struct dictionary_writer *d, size_t code)
{
	struct slice entry = d->entries.items[code];

	return (struct span){ d->page.data + entry.start, entry.len };
}

/* Where the table has the value, or would. */
static uint16_t *find(const struct dictionary_writer *d, struct span value)
{
	uint16_t *table = buffer_items(&d->table);
	size_t mask = d->table.len / sizeof(*table) - 1;
	size_t at = hash_span(value) & mask;

	while (table[at] && !span_equal(entry_at(d, table[at] - 1U), value))
		at = (at + 1) & mask;
	return &table[at];
}

/* Keeps the table at most half full. */
static int make_room(struct dictionary_writer *d, struct error *err)
{
	size_t len = d->table.len / sizeof(uint16_t);

	if (2 * d->entries.count < len)
		return 0;
	d->table.len = 0;
	buffer_repeat(&d->table, 0,
		      MAX(4 * len, FIRST_TABLE_LEN) * sizeof(uint16_t));
	TRY(buffer_check(&d->table, err));
	for (size_t code = 0; code < d->entries.count; code++)
		*find(d, entry_at(d, code)) = (uint16_t)(code + 1);
	return 0;
}

/* Gives the value's code plus 1, or 0 if it is new and there is no room. */
static int intern(struct dictionary_writer *d, struct span value,
		  struct error *err)
{
	struct slice entry = { (uint32_t)d->page.len, (uint32_t)value.len };
	uint16_t *place;

	TRY(make_room(d, err));
	place = find(d, value);
	if (*place || d->entries.count == MAX_ENTRIES ||
	    d->page.len >= d->max_bytes)
		return *place;
	buffer_put(&d->page, value);
	TRY(buffer_check(&d->page, err));
	TRY(vector_add(&d->entries, err, entry));
	*place = (uint16_t)d->entries.count;
	return *place;
}

/* For a column without a dictionary. Gives 1, or 0 if ours is full. */
static int look_up(struct dictionary_writer *d, struct plain_writer *plain,
		   const struct column *column, const uint32_t *slots,
		   size_t count, uint16_t *codes, struct error *err)
{
	SCOPED(buffer_release) struct buffer values = { 0 };
	size_t width = plain->leaf->origin.stored.width;
	struct cursor in;

	TRY(plain_put(plain, column, slots, count, &values, err));
	in = cursor_over(buffer_span(&values));
	for (size_t i = 0; i < count; i++) {
		struct cursor ahead = in;
		size_t len = width ? width : 4 + cursor_little(&ahead, 4);
		int found = intern(d, cursor_take(&in, len), err);

		if (found <= 0)
			return found;
		codes[i] = (uint16_t)(found - 1);
	}
	return 1;
}

/* Gives codes to the entries of the column's dictionary that are new to us. */
static int learn(struct dictionary_writer *d, struct plain_writer *plain,
		 const struct column *column, const uint32_t *slots,
		 size_t count, uint16_t *scratch, struct error *err)
{
	SCOPED(vector_release) VECTOR(uint32_t) met = { 0 };
	const uint64_t *theirs = buffer_items(&column->values);
	uint16_t *ours = buffer_items(&d->translation);
	int rc;

	for (size_t i = 0; i < count; i++) {
		uint64_t code = theirs[slots[i]];

		if (ours[code])
			continue;
		ours[code] = AWAITED;
		TRY(vector_add(&met, err, (uint32_t)code));
	}
	rc = look_up(d, plain, &d->source->entries, met.items, met.count,
		     scratch, err);
	for (size_t i = 0; rc > 0 && i < met.count; i++)
		ours[met.items[i]] = (uint16_t)(scratch[i] + 1);
	return rc;
}

/* False if any of the column's codes is not known yet. */
static bool translate(const struct dictionary_writer *d,
		      const struct column *column, const uint32_t *slots,
		      size_t count, uint16_t *restrict codes)
{
	const uint64_t *theirs = buffer_items(&column->values);
	const uint16_t *ours = buffer_items(&d->translation);
	unsigned all_bits = 0;

	for (size_t i = 0; i < count; i++) {
		codes[i] = (uint16_t)(ours[theirs[slots[i]]] - 1);
		all_bits |= codes[i];
	}
	return all_bits < MAX_ENTRIES;
}

static int recode(struct dictionary_writer *d, struct plain_writer *plain,
		  const struct column *column, const uint32_t *slots,
		  size_t count, uint16_t *codes, struct error *err)
{
	int rc;

	if (d->source != column->dictionary) {
		dictionary_unref(d->source);
		d->source = dictionary_ref(column->dictionary);
		d->translation.len = 0;
		buffer_repeat(&d->translation, 0,
			      d->source->entries.count * sizeof(uint16_t));
		TRY(buffer_check(&d->translation, err));
	}
	if (translate(d, column, slots, count, codes))
		return 1;
	rc = learn(d, plain, column, slots, count, codes, err);
	return rc > 0 ? translate(d, column, slots, count, codes) : rc;
}

int dictionary_put_codes(struct dictionary_writer *d,
			 struct plain_writer *plain,
			 const struct column *column, const uint32_t *slots,
			 size_t count, struct buffer *out, struct error *err)
{
	uint16_t *codes = (void *)buffer_reserve(out, count * sizeof(*codes));
	/* A constant comes as a column of one slot. */
	size_t distinct = column->count == 1 ? 1 : count;
	int rc;

	if (!count)
		return 1;
	if (!codes)
		return error_memory(err);
	rc = (column->dictionary ? recode : look_up)(d, plain, column, slots,
						     distinct, codes, err);
	if (rc <= 0)
		return rc;
	for (size_t i = distinct; i < count; i++)
		codes[i] = codes[0];
	out->len += count * sizeof(*codes);
	return 1;
}

void dictionary_writer_release(struct dictionary_writer *d)
{
	buffer_release(&d->page);
	vector_release(&d->entries);
	buffer_release(&d->table);
	dictionary_unref(d->source);
	buffer_release(&d->translation);
}
