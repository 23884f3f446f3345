#include "model/base/span.h"

int span_compare(struct span a, struct span b)
{
	size_t common = MIN(a.len, b.len);
	int order = common ? memcmp(a.data, b.data, common) : 0;

	return order ? order : COMPARE(a.len, b.len);
}

bool span_skip(struct span *s, struct span prefix)
{
	if (!span_starts(*s, prefix))
		return false;
	if (prefix.len)
		*s = span_after(*s, prefix.len);
	return true;
}

struct span span_split(struct span *rest, char separator)
{
	struct span head = *rest;
	const char *at =
		head.len ? memchr(head.data, separator, head.len) : NULL;

	if (!at) {
		rest->len = 0;
		return head;
	}
	head = span_between(head.data, at);
	*rest = span_after(*rest, head.len + 1);
	return head;
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

struct span span_trim(struct span s)
{
	while (s.len && is_space(s.data[0]))
		s = span_after(s, 1);
	while (s.len && is_space(s.data[s.len - 1]))
		s.len--;
	return s;
}

/* Eight digits at once: joined into pairs, then fours, then the whole. */
static bool take_eight(const char *text, uint32_t *out)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	word ^= ones * '0';
	if ((word | (word + ones * 6)) & ones * 0xf0)
		return false;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	*out = (uint32_t)(word * 10000 + (word >> 32));
	return true;
}

bool span_to_int128(struct span s, int128_t *out)
{
	bool negative = span_skip(&s, SPAN("-"));
	uint64_t head = 0;
	int128_t value;
	size_t i = 0;

	if (!s.len || s.len > 38)
		return false;
	/* 19 digits fit a register, and nearly every number ends there. */
	for (uint32_t eight;
	     i + 8 <= MIN(s.len, 19) && take_eight(s.data + i, &eight); i += 8)
		head = head * 100000000 + eight;
	for (; i < MIN(s.len, 19); i++) {
		unsigned digit = (unsigned)(s.data[i] - '0');

		if (digit > 9)
			return false;
		head = head * 10 + digit;
	}
	for (value = head; i < s.len; i++) {
		unsigned digit = (unsigned)(s.data[i] - '0');

		if (digit > 9)
			return false;
		value = value * 10 + digit;
	}
	*out = negative ? -value : value;
	return true;
}

bool span_to_int64(struct span s, int64_t *out)
{
	int128_t wide;

	if (!span_to_int128(s, &wide) || wide < INT64_MIN || wide > INT64_MAX)
		return false;
	*out = (int64_t)wide;
	return true;
}
