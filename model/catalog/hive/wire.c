#include "model/catalog/hive/wire.h"

#include <endian.h>

#include "model/base/cursor.h"
#include "model/base/limits.h"

#define VERSION_1 0x8001
#define LIST_HEAD_BYTES 5 /* a type and a count */
#define MAP_HEAD_BYTES 6  /* two types and a count */

enum message_type {
	MESSAGE_CALL = 1,
	MESSAGE_REPLY,
	MESSAGE_EXCEPTION
};

/* How a server that wants SASL begins its complaint about a plain call. */
enum sasl_status {
	SASL_BAD = 3,
	SASL_ERROR
};

/* Passes over values. With an `input`, it waits for what it lacks. */
struct walk {
	struct span bytes;
	size_t at;
	const struct wire_input *input;
	struct error *err;
};

static int advance(struct walk *w, uint64_t count)
{
	if (count > LIMIT_CATALOG_REPLY_BYTES - w->at)
		return error_limit(w->err, "the reply's size",
				   LIMIT_CATALOG_REPLY_BYTES);
	while (count > w->bytes.len - w->at) {
		if (!w->input)
			return error_damaged(w->err, "the reply is cut short");
		TRY(w->input->receive(w->input->context, w->input->bytes,
				      w->err));
		w->bytes = buffer_span(w->input->bytes);
	}
	w->at += count;
	return 0;
}

static int take(struct walk *w, size_t width, uint32_t *out)
{
	struct cursor in;

	TRY(advance(w, width));
	in = cursor_over(span_after(w->bytes, w->at - width));
	*out = (uint32_t)cursor_big(&in, width);
	return 0;
}

static int skip(struct walk *w, uint32_t type, unsigned depth);

static int skip_fields(struct walk *w, unsigned depth)
{
	for (;;) {
		uint32_t type;

		TRY(take(w, 1, &type));
		if (type == WIRE_STOP)
			return 0;
		TRY(advance(w, sizeof(int16_t)));
		TRY(skip(w, type, depth));
	}
}

/* An item of a map is two values. Each takes a byte, so the loop is bounded. */
static int skip_items(struct walk *w, size_t values, unsigned depth)
{
	uint32_t types[2], count;

	for (size_t i = 0; i < values; i++)
		TRY(take(w, 1, &types[i]));
	TRY(take(w, sizeof(count), &count));
	for (uint64_t i = 0; i < count * values; i++)
		TRY(skip(w, types[i % values], depth));
	return 0;
}

static int skip(struct walk *w, uint32_t type, unsigned depth)
{
	static const uint8_t widths[] = {
		[WIRE_BOOL] = 1, [WIRE_BYTE] = 1, [WIRE_DOUBLE] = 8,
		[WIRE_I16] = 2,	 [WIRE_I32] = 4,  [WIRE_I64] = 8,
	};
	uint32_t len;

	if (depth > LIMIT_DEPTH)
		return error_limit(w->err, "the reply's nesting", LIMIT_DEPTH);
	if (type < COUNT_OF(widths) && widths[type])
		return advance(w, widths[type]);
	switch (type) {
	case WIRE_STRING:
		TRY(take(w, sizeof(len), &len));
		return advance(w, len);
	case WIRE_STRUCT:
		return skip_fields(w, depth + 1);
	case WIRE_MAP:
		return skip_items(w, 2, depth + 1);
	case WIRE_SET:
	case WIRE_LIST:
		return skip_items(w, 1, depth + 1);
	default:
		return error_damaged(w->err,
				     "the reply has a value of the unknown "
				     "type %u",
				     type);
	}
}

static int check_head(uint32_t head, struct error *err)
{
	uint8_t first = (uint8_t)(head >> 24), type = (uint8_t)head;

	if (first == SASL_BAD || first == SASL_ERROR)
		return error_set(
			err, -ENOTSUP,
			"the server wants SASL, as for Kerberos, which "
			"is not supported; mount its tables by their "
			"location");
	if (head >> 16 != VERSION_1 ||
	    (type != MESSAGE_REPLY && type != MESSAGE_EXCEPTION))
		return error_damaged(
			err, "the reply is not in Thrift's plain binary "
			     "protocol; is this a metastore's port?");
	return 0;
}

int wire_receive(const struct wire_input *input, struct wire_reply *out,
		 struct error *err)
{
	struct walk w = { .bytes = buffer_span(input->bytes),
			  .input = input,
			  .err = err };
	uint32_t head;
	size_t body;

	TRY(take(&w, sizeof(head), &head));
	TRY(check_head(head, err));
	TRY(skip(&w, WIRE_STRING, 0));
	TRY(skip(&w, WIRE_I32, 0)); /* we have one call under way at a time */
	body = w.at;
	TRY(skip(&w, WIRE_STRUCT, 0));
	*out = (struct wire_reply){
		.is_exception = (uint8_t)head == MESSAGE_EXCEPTION,
		.method = wire_text((struct wire_value){
			WIRE_STRING, span_after(w.bytes, sizeof(head)) }),
		.body = { WIRE_STRUCT, { w.bytes.data + body, w.at - body } },
	};
	return 0;
}

/* Takes a value off the front of `rest`. Absent if there is none. */
static struct wire_value split(struct span *rest, uint8_t type)
{
	struct error ignored;
	struct walk w = { .bytes = *rest, .err = &ignored };

	if (!rest->len || skip(&w, type, 0) < 0)
		return (struct wire_value){ 0 };
	*rest = span_after(*rest, w.at);
	return (struct wire_value){ type, { w.bytes.data, w.at } };
}

struct wire_value wire_field(struct wire_value structure, int id)
{
	struct span rest = structure.bytes;

	while (structure.type == WIRE_STRUCT) {
		struct cursor in = cursor_over(rest);
		uint8_t type = cursor_byte(&in);
		int found = (int16_t)cursor_big(&in, sizeof(int16_t));
		struct wire_value value;

		rest = cursor_rest(&in);
		value = split(&rest, type);
		if (!value.type || found == id)
			return value;
	}
	return (struct wire_value){ 0 };
}

struct span wire_text(struct wire_value string)
{
	struct cursor in = cursor_over(string.bytes);

	return string.type == WIRE_STRING ?
		       cursor_take(&in, cursor_big(&in, sizeof(uint32_t))) :
		       SPAN("");
}

int32_t wire_int32(struct wire_value number)
{
	struct cursor in = cursor_over(number.bytes);

	return number.type == WIRE_I32 ?
		       (int32_t)cursor_big(&in, sizeof(int32_t)) :
		       0;
}

struct span wire_lookup(struct wire_value map, const char *key)
{
	const char *types = map.bytes.data;

	if (map.type != WIRE_MAP)
		return SPAN("");
	for (struct span rest = span_after(map.bytes, MAP_HEAD_BYTES);
	     rest.len;) {
		struct wire_value name = split(&rest, (uint8_t)types[0]);
		struct wire_value value = split(&rest, (uint8_t)types[1]);

		if (span_is(wire_text(name), key))
			return wire_text(value);
	}
	return SPAN("");
}

struct wire_value wire_items(struct wire_value list)
{
	if (list.type != WIRE_LIST)
		return (struct wire_value){ 0 };
	return (struct wire_value){ (uint8_t)list.bytes.data[0],
				    span_after(list.bytes, LIST_HEAD_BYTES) };
}

bool wire_next(struct wire_value *rest, struct wire_value *item)
{
	*item = split(&rest->bytes, rest->type);
	return item->type;
}

void wire_put_int32(struct buffer *out, uint32_t number)
{
	uint32_t big = htobe32(number);

	buffer_append(out, &big, sizeof(big));
}

void wire_put_text(struct buffer *out, struct span text)
{
	wire_put_int32(out, (uint32_t)text.len);
	buffer_put(out, text);
}

void wire_put_call(struct buffer *out, const char *method)
{
	wire_put_int32(out, (uint32_t)VERSION_1 << 16 | MESSAGE_CALL);
	wire_put_text(out, span_of(method));
	wire_put_int32(out, 0);
}

void wire_put_field(struct buffer *out, enum wire_type type, int id)
{
	uint16_t big = htobe16((uint16_t)id);

	buffer_putc(out, (char)type);
	buffer_append(out, &big, sizeof(big));
}

void wire_put_stop(struct buffer *out)
{
	buffer_putc(out, WIRE_STOP);
}

void wire_put_list(struct buffer *out, enum wire_type type, size_t count)
{
	buffer_putc(out, (char)type);
	wire_put_int32(out, (uint32_t)count);
}

void wire_put_text_field(struct buffer *out, int id, struct span text)
{
	wire_put_field(out, WIRE_STRING, id);
	wire_put_text(out, text);
}
