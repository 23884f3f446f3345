/* Protocol Buffers' wire format, in which ORC describes its files. */
#pragma once

#include "model/base/cursor.h"

/* Holds a number or bytes, and the other is zero. */
struct proto_field {
	uint64_t tag;
	uint64_t number;
	struct span bytes; /* borrowed; `data` is NULL for a number */
};

/* Takes the next field. False at the end, or with `in->failed` on damage. */
static inline bool proto_next(struct cursor *in, struct proto_field *out)
{
	enum {
		VARINT = 0,
		FIXED64 = 1,
		BYTES = 2,
		FIXED32 = 5
	};
	uint64_t key;

	if (!cursor_left(in))
		return false;
	key = cursor_varint(in);
	*out = (struct proto_field){ .tag = key >> 3 };
	if (key % 8 == VARINT)
		out->number = cursor_varint(in);
	else if (key % 8 == BYTES)
		out->bytes = cursor_take(in, cursor_varint(in));
	else if (key % 8 == FIXED64 || key % 8 == FIXED32)
		out->number = cursor_little(in, key % 8 == FIXED64 ? 8 : 4);
	else
		cursor_fail(in);
	return !in->failed;
}

/*
 * Sorts a message into `fields` by tag, leaving out tags from `count` on. Of a
 * repeated field the last is kept, and an absent one is all zeros. False on
 * damage.
 */
static inline bool proto_parse(struct span message, struct proto_field *fields,
			       size_t count)
{
	struct cursor in = cursor_over(message);
	struct proto_field field;

	memset(fields, 0, count * sizeof(*fields));
	while (proto_next(&in, &field))
		if (field.tag < count)
			fields[field.tag] = field;
	return !in.failed;
}

/* Takes the next field with that tag. */
static inline bool proto_find(struct cursor *in, uint64_t tag,
			      struct proto_field *out)
{
	while (proto_next(in, out))
		if (out->tag == tag)
			return true;
	return false;
}

static inline size_t proto_count(struct span message, uint64_t tag)
{
	struct cursor in = cursor_over(message);
	struct proto_field field;
	size_t count = 0;

	while (proto_find(&in, tag, &field))
		count++;
	return count;
}

/* A repeated number, packed or not. Starts with `message` and `tag` set. */
struct proto_numbers {
	struct cursor message;
	uint64_t tag;
	struct cursor packed;
};

/* False at the end, or with `message.failed` on damage. */
static inline bool proto_next_number(struct proto_numbers *in, uint64_t *out)
{
	struct proto_field field;

	while (in->packed.at == in->packed.end) {
		if (!proto_find(&in->message, in->tag, &field))
			return false;
		*out = field.number;
		if (!field.bytes.data)
			return true;
		in->packed = cursor_over(field.bytes);
	}
	*out = cursor_varint(&in->packed);
	if (in->packed.failed)
		cursor_fail(&in->message);
	return !in->packed.failed;
}
