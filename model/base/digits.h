/*
 * Numbers as text, fast. Each writer returns the end of what it wrote, and may
 * scribble within DIGITS_MAX bytes of `out`.
 */
#pragma once

#include "model/base/buffer.h"

#define DIGITS_MAX 64

/* The eight decimal digits of `value`, as bytes 0 to 9 in memory order. */
static inline uint64_t digits_spread(uint32_t value)
{
	/* Divides by 10000, then both halves by 100, then all four by 10. */
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;

	return tens | (twos - tens * 10) << 8;
}

/* Exactly `width` digits, 1 to 8, with leading zeros. */
static inline char *digits_padded(char *out, uint32_t value, unsigned width)
{
	uint64_t text =
		(digits_spread(value) | 0x3030303030303030) >> (64 - 8 * width);

	memcpy(out, &text, sizeof(text));
	return out + width;
}

/* A value below 100,000,000, without leading zeros. */
static inline char *digits_short(char *out, uint32_t value)
{
	uint64_t spread = digits_spread(value);
	unsigned zeros = (unsigned)__builtin_ctzll(spread | 1ULL << 56) / 8;
	uint64_t text = (spread | 0x3030303030303030) >> (8 * zeros);

	memcpy(out, &text, sizeof(text));
	return out + 8 - zeros;
}

static inline __attribute__((always_inline)) char *
digits_unsigned(char *out, uint64_t value)
{
	const uint64_t base = 100000000;

	if (value < base)
		return digits_short(out, (uint32_t)value);
	if (value < base * base) {
		out = digits_short(out, (uint32_t)(value / base));
	} else {
		out = digits_short(out, (uint32_t)(value / base / base));
		out = digits_padded(out, (uint32_t)(value / base % base), 8);
	}
	return digits_padded(out, (uint32_t)(value % base), 8);
}

static inline char *digits_signed(char *out, int64_t value)
{
	if (value >= 0)
		return digits_unsigned(out, (uint64_t)value);
	*out = '-';
	return digits_unsigned(out + 1, 0 - (uint64_t)value);
}

/* `unscaled` with `scale` digits, at most 38, after the point. */
char *digits_decimal(char *out, int128_t unscaled, unsigned scale);

/* The shortest text that reads back as the same finite value: 1.0, 1e+16. */
char *digits_double(char *out, double value);
char *digits_float(char *out, float value);

/* 10 to the power of `exponent`, at most 38. */
int128_t digits_power(unsigned exponent);

void buffer_put_number(struct buffer *b, int128_t value);

/* As digits_double(), but also NaN, Infinity and -Infinity. */
char *digits_real(char *out, double value);
