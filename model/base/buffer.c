#include "model/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

static char *fail(struct buffer *b)
{
	b->failed = true;
	b->capacity = b->len; /* sends every later append here */
	return NULL;
}

char *buffer_grow(struct buffer *b, size_t count)
{
	size_t capacity;
	char *data;

	if (b->failed || count > SIZE_MAX / 4 - b->len)
		return fail(b);
	capacity = MAX(b->len + count + 1, MAX(b->capacity * 2, 64));
	data = realloc(b->data, capacity + BUFFER_SLACK);
	if (!data)
		return fail(b);
	b->data = data;
	b->capacity = capacity;
	return data + b->len;
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
	size_t want = 128;

	for (char *room; (room = buffer_reserve(b, want));) {
		va_list args;
		int len;

		va_start(args, format);
		len = vsnprintf(room, want + 1, format, args);
		va_end(args);
		if (len < 0) {
			fail(b);
			return;
		}
		if ((size_t)len <= want) {
			b->len += (size_t)len;
			return;
		}
		want = (size_t)len;
	}
}

void buffer_repeat(struct buffer *b, char c, size_t count)
{
	char *room = buffer_extend(b, count);

	if (room)
		memset(room, c, count);
}

const char *buffer_text(struct buffer *b)
{
	if (!b->data)
		return "";
	b->data[b->len] = '\0';
	return b->data;
}

char *buffer_detach(struct buffer *b)
{
	char *text = NULL;

	if (buffer_reserve(b, 0) && !b->failed) {
		text = b->data;
		text[b->len] = '\0';
		b->data = NULL;
	}
	buffer_release(b);
	return text;
}

void buffer_trim(struct buffer *b)
{
	char *data = b->data ? realloc(b->data, b->len + BUFFER_SLACK) : NULL;

	if (data) {
		b->data = data;
		b->capacity = b->len;
	}
}

void buffer_release(struct buffer *b)
{
	free(b->data);
	*b = (struct buffer){ 0 };
}
