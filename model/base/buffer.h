/*
 * Growable bytes. A failed allocation sticks: later appends do nothing, and one
 * buffer_check() at the end covers them all.
 */
#pragma once

#include <stdlib.h>

#include "model/base/error.h"
#include "model/base/span.h"

/* Allocated past every reservation, so that hot loops may copy whole words. */
#define BUFFER_SLACK 64

struct buffer {
	char *data;
	size_t len;
	size_t capacity;
	bool failed;
};

char *buffer_grow(struct buffer *b, size_t count);

/* Room for `count` more bytes, or NULL. The caller advances `len`. */
static inline char *buffer_reserve(struct buffer *b, size_t count)
{
	return b->capacity - b->len > count ? b->data + b->len :
					      buffer_grow(b, count);
}

/* Appends `count` bytes for the caller to fill. NULL on failure. */
static inline void *buffer_extend(struct buffer *b, size_t count)
{
	char *room = buffer_reserve(b, count);

	if (room)
		b->len += count;
	return room;
}

/* As buffer_extend(), but in place of what the buffer held. */
static inline void *buffer_resize(struct buffer *b, size_t count)
{
	b->len = 0;
	return buffer_extend(b, count);
}

static inline void buffer_append(struct buffer *b, const void *data,
				 size_t count)
{
	char *room = buffer_extend(b, count);

	if (room && count)
		memcpy(room, data, count);
}

static inline void buffer_put(struct buffer *b, struct span s)
{
	buffer_append(b, s.data, s.len);
}

static inline void buffer_puts(struct buffer *b, const char *text)
{
	buffer_put(b, span_of(text));
}

static inline void buffer_putc(struct buffer *b, char c)
{
	buffer_append(b, &c, 1);
}

static inline struct span buffer_span(const struct buffer *b)
{
	return (struct span){ b->data ? b->data : "", b->len };
}

/* The contents as an array of any type. */
static inline void *buffer_items(const struct buffer *b)
{
	return b->data;
}

MUST_CHECK static inline int buffer_check(const struct buffer *b,
					  struct error *err)
{
	return b->failed ? error_memory(err) : 0;
}

PRINTF(2, 3) void buffer_printf(struct buffer *b, const char *format, ...);
void buffer_repeat(struct buffer *b, char c, size_t count);

/* The contents with a NUL after them, until the next change. Never NULL. */
const char *buffer_text(struct buffer *b);

/* Hands the contents over as a string to free(). NULL on failure. */
char *buffer_detach(struct buffer *b);

/* Gives back the capacity that is not in use. */
void buffer_trim(struct buffer *b);

void buffer_release(struct buffer *b);

DEFINE_RELEASE(string_release, char, free)

/* For SCOPED: frees any pointer, given its address. */
static inline void pointer_release(void *address)
{
	void *pointer;

	memcpy(&pointer, address, sizeof(pointer));
	free(pointer);
}
