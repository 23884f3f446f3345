#include "model/format/parquet/thrift.h"

#define MAX_DEPTH 32

static inline void skip(struct cursor *in, enum wire type, unsigned depth);

/* Moves `id` on to the next field's. WIRE_STOP ends the struct. */
static enum wire take_field_header(struct cursor *in, uint64_t *id)
{
	uint8_t header = cursor_byte(in);

	if (header >> 4)
		*id += header >> 4;
	else if (header)
		*id = (uint64_t)cursor_zigzag(in);
	return header & 15;
}

static uint64_t take_list_header(struct cursor *in, enum wire *type)
{
	uint8_t header = cursor_byte(in);

	*type = header & 15;
	return header >> 4 == 15 ? cursor_varint(in) : header >> 4;
}

/* Takes at least a byte, so no count can keep a loop going for long. */
static void skip_item(struct cursor *in, enum wire type, unsigned depth)
{
	skip(in, type == WIRE_TRUE || type == WIRE_FALSE ? WIRE_BYTE : type,
	     depth);
}

static void skip_nested(struct cursor *in, enum wire type, unsigned depth)
{
	uint64_t count, id = 0;
	enum wire inner;

	if (depth > MAX_DEPTH) {
		cursor_fail(in);
	} else if (type == WIRE_STRUCT) {
		while ((inner = take_field_header(in, &id)))
			skip(in, inner, depth);
	} else if (type == WIRE_MAP) {
		uint8_t types;

		count = cursor_varint(in);
		types = count ? cursor_byte(in) : 0;
		for (; count && !in->failed; count--) {
			skip_item(in, types >> 4, depth);
			skip_item(in, types & 15, depth);
		}
	} else {
		count = take_list_header(in, &inner);
		for (; count && !in->failed; count--)
			skip_item(in, inner, depth);
	}
}

/* Inlined, since most fields take fewer instructions than a call does. */
static inline __attribute__((always_inline)) void
skip(struct cursor *in, enum wire type, unsigned depth)
{
	switch (type) {
	case WIRE_TRUE:
	case WIRE_FALSE:
		break;
	case WIRE_BYTE:
		cursor_byte(in);
		break;
	case WIRE_I16:
	case WIRE_I32:
	case WIRE_I64:
		cursor_varint(in);
		break;
	case WIRE_DOUBLE:
		cursor_take(in, 8);
		break;
	case WIRE_UUID:
		cursor_take(in, 16);
		break;
	case WIRE_STRING:
		cursor_take(in, cursor_varint(in));
		break;
	case WIRE_LIST:
	case WIRE_SET:
	case WIRE_MAP:
	case WIRE_STRUCT:
		skip_nested(in, type, depth + 1);
		break;
	default:
		cursor_fail(in);
	}
}

void thrift_read(struct cursor *in, struct thrift *out)
{
	uint64_t id = 0;

	out->present = 0;
	for (enum wire type; (type = take_field_header(in, &id));) {
		struct span bytes = cursor_rest(in);
		size_t slot = id < THRIFT_IDS ? id : 0;

		skip(in, type, 0);
		bytes.len -= cursor_left(in);
		out->fields[slot] =
			(struct thrift_field){ (uint8_t)type, bytes };
		out->present |= 1U << slot;
	}
	if (in->failed)
		out->present = 0;
}

/* Leaves `in` at the field's value. WIRE_STOP if there is none. */
static enum wire find(const struct thrift *s, unsigned id, struct cursor *in)
{
	bool present = thrift_has(s, id);

	*in = cursor_over(present ? s->fields[id].bytes : SPAN(""));
	return present ? s->fields[id].type : WIRE_STOP;
}

int64_t thrift_number(const struct thrift *s, unsigned id, int64_t fallback)
{
	struct cursor in;

	switch (find(s, id, &in)) {
	case WIRE_TRUE:
		return 1;
	case WIRE_FALSE:
		return 0;
	case WIRE_BYTE:
		return (int8_t)cursor_byte(&in);
	case WIRE_I16:
	case WIRE_I32:
	case WIRE_I64:
		return cursor_zigzag(&in);
	default:
		return fallback;
	}
}

bool thrift_has_string(const struct thrift *s, unsigned id)
{
	return thrift_has(s, id) && s->fields[id].type == WIRE_STRING;
}

struct span thrift_string(const struct thrift *s, unsigned id)
{
	struct cursor in;

	if (find(s, id, &in) != WIRE_STRING)
		return SPAN("");
	return thrift_next_string(&in);
}

void thrift_child(const struct thrift *s, unsigned id, struct thrift *out)
{
	struct cursor in;

	out->present = 0;
	if (find(s, id, &in) == WIRE_STRUCT)
		thrift_read(&in, out);
}

/* A list whose items are of a type from `first` to `last`. */
static size_t find_list(const struct thrift *s, unsigned id, enum wire first,
			enum wire last, struct cursor *items)
{
	enum wire type;
	size_t count;

	if (find(s, id, items) != WIRE_LIST)
		return 0;
	count = take_list_header(items, &type);
	return type >= first && type <= last ? count : 0;
}

size_t thrift_list(const struct thrift *s, unsigned id, struct cursor *items)
{
	return find_list(s, id, WIRE_STRUCT, WIRE_STRUCT, items);
}

size_t thrift_numbers(const struct thrift *s, unsigned id, struct cursor *items)
{
	return find_list(s, id, WIRE_I16, WIRE_I64, items);
}

size_t thrift_booleans(const struct thrift *s, unsigned id,
		       struct cursor *items)
{
	return find_list(s, id, WIRE_TRUE, WIRE_FALSE, items);
}

size_t thrift_strings(const struct thrift *s, unsigned id, struct cursor *items)
{
	return find_list(s, id, WIRE_STRING, WIRE_STRING, items);
}
