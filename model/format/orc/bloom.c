#include "model/format/orc/bloom.h"

#include "model/format/orc/decoder.h"
#include "model/format/orc/proto.h"

#define SEED 104729
#define MAX_ROUNDS 64

enum {
	FILTER_ROUNDS = 1,
	FILTER_BITS = 3,
	FILTER_TAGS
};

static uint64_t rotate(uint64_t word, unsigned bits)
{
	return word << bits | word >> (64 - bits);
}

static uint64_t scramble(uint64_t word)
{
	return rotate(word * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f;
}

/* Hive's own 64-bit variant of Murmur3, which no library has. */
static uint64_t hash_bytes(struct span bytes)
{
	struct cursor in = cursor_over(bytes);
	uint64_t hash = SEED;

	while (cursor_left(&in) >= sizeof(hash))
		hash = rotate(hash ^ scramble(cursor_little(&in, 8)), 27) * 5 +
		       0x52dce729;
	hash ^= scramble(cursor_little(&in, cursor_left(&in))) ^ bytes.len;
	hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
	hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
	return hash ^ hash >> 33;
}

static uint64_t fold(uint64_t word, unsigned bits)
{
	return word ^ (uint64_t)((int64_t)word >> bits);
}

/* Thomas Wang's hash, but with shifts that keep the sign. */
static uint64_t hash_integer(uint64_t word)
{
	word = fold((word << 21) - word - 1, 24);
	return fold(fold(word * 265, 14) * 21, 28) * 0x80000001;
}

/* Until 1.7.1, C++ shifted without the sign. */
static bool is_trusted(const struct orc_writer *writer)
{
	return writer->kind == ORC_BY_JAVA ||
	       (writer->kind == ORC_BY_CXX && writer->is_since_1_8);
}

/* Writers disagree on the other kinds: on padding, zones and spelling. */
bool orc_bloom_hash(const struct orc_writer *writer,
		    const struct projection *column, struct value value,
		    uint64_t *out)
{
	const struct orc_origin *origin = column->source->origin;
	enum orc_kind kind = origin->kind;

	if (!is_trusted(writer))
		return false;
	if (kind == ORC_STRING || kind == ORC_VARCHAR || kind == ORC_BINARY) {
		*out = hash_bytes(value.bytes);
		return value.bytes.len > 0; /* which C++ may take for a null */
	}
	if (kind == ORC_DOUBLE) {
		*out = hash_integer(value_real_bits(value.real));
		return value.real < 0 || value.real > 0;
	}
	if ((kind != ORC_SHORT && kind != ORC_INT && kind != ORC_LONG &&
	     kind != ORC_DATE) ||
	    !value_convert(column->field->type, column->source->type,
			   &value.integer))
		return false;
	*out = hash_integer((uint64_t)value.integer);
	return kind != ORC_DATE || value.integer >= ORC_FIRST_GREGORIAN_DAY;
}

static bool has_hash(struct span bits, uint64_t rounds, uint64_t hash)
{
	uint32_t mixed = (uint32_t)hash;

	while (rounds--) {
		size_t bit;

		mixed += (uint32_t)(hash >> 32);
		bit = (mixed >> 31 ? ~mixed : mixed) % (bits.len * 8);
		if (!(bits.data[bit / 8] >> bit % 8 & 1))
			return false;
	}
	return true;
}

bool orc_bloom_may_hold(struct span filter, const uint64_t *hashes,
			size_t count)
{
	struct proto_field parts[FILTER_TAGS];
	struct span bits;

	if (!proto_parse(filter, parts, FILTER_TAGS))
		return true;
	bits = parts[FILTER_BITS].bytes;
	if (!bits.len || bits.len % sizeof(uint64_t) ||
	    parts[FILTER_ROUNDS].number > MAX_ROUNDS)
		return true;
	for (size_t i = 0; i < count; i++)
		if (has_hash(bits, parts[FILTER_ROUNDS].number, hashes[i]))
			return true;
	return false;
}
