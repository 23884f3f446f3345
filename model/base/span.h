/* A borrowed run of bytes. */
#pragma once

#include <string.h>

#include "model/base/macros.h"

struct span {
	const char *data;
	size_t len;
};

#define SPAN(literal) ((struct span){ (literal), sizeof(literal) - 1 })
/* The arguments for a "%.*s" in a message; a huge span is cut short. */
#define SPAN_ARG(span) \
	(int)MIN((span).len, 1024), (span).data ? (span).data : ""

static inline struct span span_of(const char *text)
{
	return (struct span){ text, text ? strlen(text) : 0 };
}

static inline struct span span_between(const char *begin, const char *end)
{
	return (struct span){ begin, (size_t)(end - begin) };
}

/* What follows the first `count` bytes, which must exist. */
static inline struct span span_after(struct span s, size_t count)
{
	return (struct span){ s.data + count, s.len - count };
}

static inline bool span_starts(struct span s, struct span prefix)
{
	return s.len >= prefix.len &&
	       (!prefix.len || !memcmp(s.data, prefix.data, prefix.len));
}

static inline bool span_ends(struct span s, struct span suffix)
{
	return s.len >= suffix.len &&
	       (!suffix.len ||
		!memcmp(s.data + s.len - suffix.len, suffix.data, suffix.len));
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && span_starts(a, b);
}

static inline bool span_is(struct span s, const char *text)
{
	return span_equal(s, span_of(text));
}

/* Orders as unsigned bytes. */
int span_compare(struct span a, struct span b);

/* Removes `prefix` if `s` starts with it. */
bool span_skip(struct span *s, struct span prefix);

/* Takes from `rest` up to the next `separator`, which is dropped. */
struct span span_split(struct span *rest, char separator);

/* Without white space at either end. */
struct span span_trim(struct span s);

/* A decimal integer of at most 38 digits with an optional '-', and no more. */
bool span_to_int128(struct span s, int128_t *out);
bool span_to_int64(struct span s, int64_t *out);
