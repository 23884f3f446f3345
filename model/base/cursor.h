/*
 * Checked reading of untrusted bytes. Running off the end sticks: every later
 * read gives zero or nothing, so a decoder tests `failed` once per record, and
 * in every loop whose count came from the input.
 */
#pragma once

#include "model/base/span.h"

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline struct cursor cursor_over(struct span s)
{
	const uint8_t *at = (const uint8_t *)(s.data ? s.data : "");

	return (struct cursor){ .at = at, .end = at + s.len };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->at);
}

static inline struct span cursor_rest(const struct cursor *c)
{
	return (struct span){ (const char *)c->at, cursor_left(c) };
}

static inline void cursor_fail(struct cursor *c)
{
	c->failed = true;
	c->at = c->end;
}

/* Lends the next `count` bytes. */
static inline struct span cursor_take(struct cursor *c, uint64_t count)
{
	struct span taken = { (const char *)c->at, 0 };

	if (count > cursor_left(c)) {
		cursor_fail(c);
		return taken;
	}
	taken.len = count;
	c->at += count;
	return taken;
}

static inline uint8_t cursor_byte(struct cursor *c)
{
	if (c->at < c->end)
		return *c->at++;
	c->failed = true;
	return 0;
}

/* An unsigned integer of `width` bytes, at most 8. */
static inline uint64_t cursor_little(struct cursor *c, size_t width)
{
	struct span bytes = cursor_take(c, width);
	uint64_t value = 0;

	if (bytes.len == width)
		memcpy(&value, bytes.data, width);
	return value;
}

static inline uint64_t cursor_big(struct cursor *c, size_t width)
{
	return width ? __builtin_bswap64(cursor_little(c, width)) >>
			       (64 - 8 * width) :
		       0;
}

static inline double real_from_bits(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static inline double cursor_double(struct cursor *c)
{
	return real_from_bits(cursor_little(c, 8));
}

static inline float cursor_float(struct cursor *c)
{
	uint32_t bits = (uint32_t)cursor_little(c, 4);
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static inline uint64_t cursor_varint(struct cursor *c)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && c->at < c->end; shift += 7) {
		uint8_t byte = *c->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(c);
	return 0;
}

static inline int64_t zigzag_decode(uint64_t value)
{
	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline int64_t cursor_zigzag(struct cursor *c)
{
	return zigzag_decode(cursor_varint(c));
}
