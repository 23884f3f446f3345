#include "model/format/parquet/bitpack.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define EACH_BYTE UINT64_C(0x0101010101010101)

static uint64_t load(const char *data)
{
	uint64_t word;

	memcpy(&word, data, sizeof(word));
	return word;
}

static uint64_t low_bits(unsigned width)
{
	return width == 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

static uint64_t take_portably(struct bitpack *in, size_t count, uint64_t *out)
{
	const struct bitpack from = *in;
	uint64_t mask = low_bits(from.width), greatest = 0;
	size_t bit = from.next * from.width;

	for (size_t i = 0; i < count; i++, bit += from.width) {
		const char *at = from.data + bit / 8;
		uint64_t number = load(at) >> bit % 8;

		if (from.width > 57) /* it may reach into a ninth byte */
			number |= load(at + 8) << 1 << (63 - bit % 8);
		out[i] = number & mask;
		greatest = MAX(greatest, number & mask);
	}
	in->next += count;
	return greatest;
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

/* How to move four numbers, which lie within 16 bytes, into 64-bit lanes. */
struct quad {
	__m256i bytes, shifts, mask;
};

AVX2 static inline struct quad quad_at(long long first_bit, long long width)
{
	__m256i bits = _mm256_add_epi64(
		_mm256_set1_epi64x(first_bit),
		_mm256_setr_epi64x(0, width, 2 * width, 3 * width));
	__m256i starts = _mm256_shuffle_epi8(
		_mm256_srli_epi64(bits, 3),
		_mm256_setr_epi64x(0, 8 * EACH_BYTE, 0, 8 * EACH_BYTE));

	return (struct quad){
		_mm256_add_epi8(starts, _mm256_set1_epi64x(0x0706050403020100)),
		_mm256_and_si256(bits, _mm256_set1_epi64x(7)),
		_mm256_set1_epi64x((1LL << width) - 1),
	};
}

AVX2 static inline __m256i quad_unpack(const struct quad *quad,
				       const char *data, uint64_t *out)
{
	__m256i lanes = _mm256_broadcastsi128_si256(
		_mm_loadu_si128((const __m128i *)data));

	lanes = _mm256_shuffle_epi8(lanes, quad->bytes);
	lanes = _mm256_srlv_epi64(lanes, quad->shifts);
	lanes = _mm256_and_si256(lanes, quad->mask);
	_mm256_storeu_si256((__m256i *)out, lanes);
	return lanes;
}

/* Whole groups of eight, which start on a byte, of at most 32 bits each. */
AVX2 static uint64_t take_groups(struct bitpack *in, size_t count,
				 uint64_t *out)
{
	const unsigned width = in->width;
	const struct quad low = quad_at(0, width),
			  high = quad_at(4 * width % 8, width);
	const char *data = in->data + in->next / 8 * width;
	__m256i greatest = _mm256_setzero_si256();
	uint64_t lanes[4];

	for (size_t i = 0; i < count; i += 8, data += width) {
		__m256i a = quad_unpack(&low, data, out + i);
		__m256i b = quad_unpack(&high, data + width / 2, out + i + 4);

		greatest = _mm256_max_epu32(greatest, _mm256_max_epu32(a, b));
	}
	in->next += count;
	_mm256_storeu_si256((__m256i *)lanes, greatest);
	return MAX(MAX(lanes[0], lanes[1]), MAX(lanes[2], lanes[3]));
}
#endif

uint64_t bitpack_take(struct bitpack *in, size_t count, uint64_t *out)
{
#ifdef __x86_64__
	if (count >= 16 && in->width <= 32 && __builtin_cpu_supports("avx2")) {
		size_t head = -in->next % 8, tail = (count - head) % 8;
		uint64_t a = take_portably(in, head, out);
		uint64_t b = take_groups(in, count - head - tail, out + head);
		uint64_t c = take_portably(in, tail, out + count - tail);

		return MAX(MAX(a, b), c);
	}
#endif
	return take_portably(in, count, out);
}

/* Makes a byte, 0 or 1, of each of the low eight bits. */
static uint64_t spread_bits(uint64_t bits)
{
	uint64_t picked = (bits & 0xff) * EACH_BYTE & 0x8040201008040201;

	return (picked + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE;
}

void bitpack_take_bytes(struct bitpack *in, size_t count, uint8_t *out)
{
	const struct bitpack from = *in;
	uint64_t mask = low_bits(from.width);
	size_t bit = from.next * from.width, i = 0;

	for (; from.width == 1 && i + 8 <= count; i += 8, bit += 8) {
		uint64_t bytes =
			spread_bits(load(from.data + bit / 8) >> bit % 8);

		memcpy(out + i, &bytes, sizeof(bytes));
	}
	for (; i < count; i++, bit += from.width)
		out[i] = (uint8_t)(load(from.data + bit / 8) >> bit % 8 & mask);
	in->next += count;
}
