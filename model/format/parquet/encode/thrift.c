#include "model/format/parquet/encode/thrift.h"

#include <assert.h>

#define NIBBLE_MAX 15

void thrift_add_varint(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_putc(out, (char)(value | 0x80));
	buffer_putc(out, (char)value);
}

void thrift_add_number(struct buffer *out, int64_t value)
{
	thrift_add_varint(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void thrift_add_string(struct buffer *out, struct span text)
{
	thrift_add_varint(out, text.len);
	buffer_put(out, text);
}

static void put_header(struct thrift_writer *w, unsigned id, enum wire type)
{
	assert(id > w->last_id && id - w->last_id <= NIBBLE_MAX);
	buffer_putc(w->out, (char)((id - w->last_id) << 4 | type));
	w->last_id = id;
}

void thrift_put_bool(struct thrift_writer *w, unsigned id, bool value)
{
	put_header(w, id, value ? WIRE_TRUE : WIRE_FALSE);
}

void thrift_put_i32(struct thrift_writer *w, unsigned id, int64_t value)
{
	put_header(w, id, WIRE_I32);
	thrift_add_number(w->out, value);
}

void thrift_put_i64(struct thrift_writer *w, unsigned id, uint64_t value)
{
	put_header(w, id, WIRE_I64);
	thrift_add_number(w->out, (int64_t)value);
}

void thrift_put_string(struct thrift_writer *w, unsigned id, struct span text)
{
	put_header(w, id, WIRE_STRING);
	thrift_add_string(w->out, text);
}

struct thrift_writer thrift_put_struct(struct thrift_writer *w, unsigned id)
{
	put_header(w, id, WIRE_STRUCT);
	return (struct thrift_writer){ w->out };
}

void thrift_end(struct thrift_writer *w)
{
	buffer_putc(w->out, WIRE_STOP);
}

void thrift_put_empty(struct thrift_writer *w, unsigned id)
{
	struct thrift_writer empty = thrift_put_struct(w, id);

	thrift_end(&empty);
}

void thrift_put_list(struct thrift_writer *w, unsigned id, enum wire type,
		     uint64_t count)
{
	put_header(w, id, WIRE_LIST);
	buffer_putc(w->out, (char)(MIN(count, NIBBLE_MAX) << 4 | type));
	if (count >= NIBBLE_MAX)
		thrift_add_varint(w->out, count);
}
