#include "model/types/column.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "model/base/limits.h"
#include "model/base/refcount.h"

struct value column_value(const struct column *column, struct type type,
			  size_t slot)
{
	const void *values = buffer_items(&column->values);

	if (column_is_null(column, slot))
		return VALUE_NULL;
	if (column->dictionary)
		return column_value(&column->dictionary->entries, type,
				    ((const uint64_t *)values)[slot]);
	switch (type_held_as(type)) {
	case HELD_INTEGER:
		return (struct value){ .integer = ((
					       const int64_t *)values)[slot] };
	case HELD_WIDE:
		return (struct value){ .integer = ((
					       const int128_t *)values)[slot] };
	case HELD_REAL:
		return (struct value){ .real = ((const double *)values)[slot] };
	case HELD_BYTES:
		return (struct value){ .bytes = column_span(column, slot) };
	default:
		return VALUE_NULL;
	}
}

int column_reserve_bytes(struct column *column, size_t count, struct error *err)
{
	if (count > LIMIT_BATCH_BYTES - column->bytes.len)
		return error_limit(err,
				   "the size of a column's values in one batch",
				   LIMIT_BATCH_BYTES);
	return buffer_reserve(&column->bytes, count) ? 0 : error_memory(err);
}

int column_append(struct column *column, struct type type, struct value value,
		  struct error *err)
{
	if (column->count >= LIMIT_BATCH_VALUES)
		return error_limit(err, "the number of values in one batch",
				   LIMIT_BATCH_VALUES);
	if (value.is_null || column->valid.len) {
		buffer_repeat(&column->valid, 1,
			      column->count - column->valid.len);
		buffer_putc(&column->valid, value.is_null ? 0 : 1);
		TRY(buffer_check(&column->valid, err));
	}
	if (value.is_null) {
		buffer_repeat(&column->values, 0, column_width(type));
	} else if (type_held_as(type) == HELD_BYTES) {
		struct slice slice = { (uint32_t)column->bytes.len,
				       (uint32_t)value.bytes.len };

		TRY(column_reserve_bytes(column, value.bytes.len, err));
		buffer_put(&column->bytes, value.bytes);
		buffer_append(&column->values, &slice, sizeof(slice));
	} else { /* a real shares its bytes with the integer's low half */
		buffer_append(&column->values, &value.integer,
			      column_width(type));
	}
	column->count++;
	return buffer_check(&column->values, err);
}

#ifdef __x86_64__
/* Spreads four slots at a time, and gives the slot at which it stopped. */
__attribute__((target("avx2"))) static size_t
spread_fours(uint64_t *values, const char *valid, size_t to, size_t *left)
{
	size_t from = *left;

	while (to >= 4 && to > from) {
		__m256i picks, present, four;
		uint32_t flags;

		to -= 4;
		memcpy(&flags, valid + to, sizeof(flags));
		/* Multiplying adds up the flags before each, a byte apiece. */
		from -= flags * 0x01010101 >> 24;
		picks = _mm256_cvtepu8_epi64(
			_mm_cvtsi32_si128((int)(flags * 0x02020200)));
		picks = _mm256_add_epi32(_mm256_shuffle_epi32(picks, 0xa0),
					 _mm256_set1_epi64x(1LL << 32));
		present = _mm256_cmpgt_epi64(
			_mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)flags)),
			_mm256_setzero_si256());
		four = _mm256_loadu_si256((const __m256i *)(values + from));
		four = _mm256_permutevar8x32_epi32(four, picks);
		_mm256_storeu_si256((__m256i *)(values + to),
				    _mm256_and_si256(four, present));
	}
	*left = from;
	return to;
}
#endif

int column_spread(struct column *column, size_t width, struct error *err)
{
	size_t words = width / sizeof(uint64_t),
	       from = column->values.len / width, to = column->count;
	const char *valid = column->valid.data;
	uint64_t *values;

	if (from == column->count) {
		column->valid.len = 0;
		return 0;
	}
	if (!buffer_extend(&column->values, (column->count - from) * width))
		return error_memory(err);
	values = buffer_items(&column->values);
#ifdef __x86_64__
	if (words == 1 && __builtin_cpu_supports("avx2"))
		to = spread_fours(values, valid, to, &from);
#endif
	/* From the back and without branches, as nulls fall at random. */
	while (to > from) {
		uint64_t present = (uint64_t)valid[--to];

		from -= present;
		values[to * words] = values[from * words] & (0 - present);
		if (words == 2)
			values[to * 2 + 1] =
				values[from * 2 + 1] & (0 - present);
	}
	return 0;
}

static int gather_bytes(struct column *column, const struct column *entries,
			const uint64_t *codes, size_t count, struct slice *out,
			struct error *err)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += column_slice(entries, codes[i]).len;
	TRY(column_reserve_bytes(column, total, err));
	for (size_t i = 0; i < count; i++) {
		struct span entry = column_span(entries, codes[i]);

		out[i] = (struct slice){ (uint32_t)column->bytes.len,
					 (uint32_t)entry.len };
		buffer_put(&column->bytes, entry);
	}
	return 0;
}

int column_gather(struct column *column, struct type type,
		  const struct column *entries, const uint64_t *codes,
		  size_t count, struct error *err)
{
	void *room = buffer_extend(&column->values, count * column_width(type));
	const void *values = buffer_items(&entries->values);

	if (!room)
		return error_memory(err);
	if (type_held_as(type) == HELD_BYTES)
		return gather_bytes(column, entries, codes, count, room, err);
	if (type_held_as(type) == HELD_WIDE)
		for (size_t i = 0; i < count; i++)
			((int128_t *)room)[i] =
				((const int128_t *)values)[codes[i]];
	else
		for (size_t i = 0; i < count; i++)
			((uint64_t *)room)[i] =
				((const uint64_t *)values)[codes[i]];
	return 0;
}

int column_flatten(struct column *column, struct type type, struct error *err)
{
	struct dictionary *dictionary = column->dictionary;
	struct buffer codes = column->values;
	int rc;

	if (!dictionary)
		return 0;
	column->values = (struct buffer){ 0 };
	column->dictionary = NULL;
	rc = column_gather(column, type, &dictionary->entries,
			   buffer_items(&codes), codes.len / sizeof(uint64_t),
			   err);
	dictionary_unref(dictionary);
	buffer_release(&codes);
	return rc;
}

static bool converts_freely(struct type from, struct type to)
{
	enum held_as held = type_held_as(from);
	int128_t probe = 1;

	return held == type_held_as(to) &&
	       (held > HELD_WIDE ||
		(value_convert(from, to, &probe) && probe == 1));
}

int column_convert(struct column *column, struct type from, struct type to,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer old = { 0 };
	size_t from_width = column_width(from),
	       count = column->values.len / from_width;

	if (converts_freely(from, to))
		return 0;
	old = column->values;
	column->values = (struct buffer){ 0 };
	for (size_t i = 0; i < count; i++) {
		const void *values = buffer_items(&old);
		int128_t value = from_width == sizeof(int64_t) ?
					 ((const int64_t *)values)[i] :
					 ((const int128_t *)values)[i];

		if (!value_convert(from, to, &value))
			return error_damaged(
				err,
				"a %s in the file does not fit the table's %s",
				type_kind_name(from.kind),
				type_kind_name(to.kind));
		buffer_append(&column->values, &value, column_width(to));
	}
	return buffer_check(&column->values, err);
}

size_t column_weight(const struct column *column)
{
	size_t weight = column->bytes.len +
			column->count * (sizeof(int64_t) +
					 (column->dictionary ?
						  column->dictionary->longest :
						  0));

	for (size_t i = 0; i < column->child_count; i++)
		weight += column_weight(&column->children[i]);
	return weight;
}

void column_clear(struct column *column)
{
	column->count = column->valid.len = column->values.len =
		column->bytes.len = 0;
	dictionary_unref(column->dictionary);
	column->dictionary = NULL;
	for (size_t i = 0; i < column->child_count; i++)
		column_clear(&column->children[i]);
}

void column_release(struct column *column)
{
	for (size_t i = 0; i < column->child_count; i++)
		column_release(&column->children[i]);
	free(column->children);
	dictionary_unref(column->dictionary);
	buffer_release(&column->valid);
	buffer_release(&column->values);
	buffer_release(&column->bytes);
	*column = (struct column){ 0 };
}

int dictionary_new(struct dictionary **out, struct type type,
		   struct column *entries, struct error *err)
{
	struct dictionary *dictionary = malloc(sizeof(*dictionary));

	if (!dictionary) {
		column_release(entries);
		return error_memory(err);
	}
	*dictionary = (struct dictionary){ .refs = 1, .entries = *entries };
	for (size_t i = 0;
	     type_held_as(type) == HELD_BYTES && i < entries->count; i++)
		dictionary->longest =
			MAX(dictionary->longest, column_slice(entries, i).len);
	*entries = (struct column){ 0 };
	*out = dictionary;
	return 0;
}

struct dictionary *dictionary_ref(struct dictionary *dictionary)
{
	refcount_take(&dictionary->refs);
	return dictionary;
}

void dictionary_unref(struct dictionary *dictionary)
{
	if (!dictionary || !refcount_drop(&dictionary->refs))
		return;
	column_release(&dictionary->entries);
	free(dictionary->spelled);
	free(dictionary);
}
