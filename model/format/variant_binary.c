#include "model/format/variant_binary.h"

#include "model/base/cursor.h"

enum basic {
	BASIC_PRIMITIVE,
	BASIC_SHORT_STRING,
	BASIC_OBJECT,
	BASIC_ARRAY
};

#define PRIMITIVE_TRUE 1

/* By the encoding's type id. */
static const struct {
	struct type type;
	size_t width; /* of the value, or of the length of a string or binary */
} primitives[] = {
	{ { TYPE_UNKNOWN }, 0 },
	{ { TYPE_BOOLEAN }, 0 },
	{ { TYPE_BOOLEAN }, 0 },
	{ { TYPE_INT }, 1 },
	{ { TYPE_INT }, 2 },
	{ { TYPE_INT }, 4 },
	{ { TYPE_LONG }, 8 },
	{ { TYPE_DOUBLE }, 8 },
	{ { TYPE_DECIMAL, 0, 9 }, 4 },
	{ { TYPE_DECIMAL, 0, 18 }, 8 },
	{ { TYPE_DECIMAL, 0, 38 }, 16 },
	{ { TYPE_DATE }, 4 },
	{ { TYPE_TIMESTAMPTZ, 6 }, 8 },
	{ { TYPE_TIMESTAMP, 6 }, 8 },
	{ { TYPE_FLOAT }, 4 },
	{ { TYPE_BINARY }, 4 },
	{ { TYPE_STRING }, 4 },
	{ { TYPE_TIME, 6 }, 8 },
	{ { TYPE_TIMESTAMPTZ, 9 }, 8 },
	{ { TYPE_TIMESTAMP, 9 }, 8 },
	{ { TYPE_UUID }, 16 },
};

static struct variant_numbers take_numbers(struct cursor *in, size_t count,
					   size_t width)
{
	return (struct variant_numbers){ cursor_take(in, count * width).data,
					 width };
}

static size_t number_at(struct variant_numbers numbers, size_t index)
{
	uint32_t number = 0;

	memcpy(&number, numbers.data + index * numbers.width, numbers.width);
	return number;
}

/* The offsets of `count` items, and the bytes that the last offset closes. */
static struct span take_items(struct cursor *in, size_t count, size_t width,
			      struct variant_numbers *offsets)
{
	*offsets = take_numbers(in, count + 1, width);
	return cursor_take(in, in->failed ? 0 : number_at(*offsets, count));
}

int variant_names_parse(struct variant_names *out, struct span metadata,
			struct error *err)
{
	struct cursor in = cursor_over(metadata);
	unsigned header = cursor_byte(&in), width = (header >> 6) + 1;

	if (!in.failed && (header & 15) != 1)
		return error_set(err, -ENOTSUP,
				 "variant version %u is not supported",
				 header & 15);
	*out = (struct variant_names){ .count = cursor_little(&in, width) };
	/* Some writers leave out the one offset of an empty dictionary. */
	if (out->count)
		out->text = take_items(&in, out->count, width, &out->offsets);
	if (in.failed)
		return error_damaged(err, "a variant's metadata is cut short");
	return 0;
}

static int128_t take_signed(struct cursor *in, size_t width)
{
	struct span bytes = cursor_take(in, width);
	int128_t number = bytes.len && (bytes.data[width - 1] & 0x80) ? -1 : 0;

	memcpy(&number, bytes.data, bytes.len);
	return number;
}

static int take_primitive(struct cursor *in, unsigned id, struct variant *out,
			  struct error *err)
{
	struct value *value = &out->value;
	size_t width;

	if (id >= COUNT_OF(primitives))
		return error_set(err, -ENOTSUP,
				 "the variant type %u is not supported", id);
	out->type = primitives[id].type;
	width = primitives[id].width;
	switch (out->type.kind) {
	case TYPE_UNKNOWN:
		value->is_null = true;
		break;
	case TYPE_BOOLEAN:
		value->integer = id == PRIMITIVE_TRUE;
		break;
	case TYPE_FLOAT:
		value->real = cursor_float(in);
		break;
	case TYPE_DOUBLE:
		value->real = cursor_double(in);
		break;
	case TYPE_BINARY:
	case TYPE_STRING:
		value->bytes = cursor_take(in, cursor_little(in, width));
		break;
	case TYPE_UUID:
		value->bytes = cursor_take(in, width);
		break;
	default:
		if (out->type.kind == TYPE_DECIMAL)
			out->type.scale = cursor_byte(in);
		value->integer = take_signed(in, width);
	}
	if (out->type.scale > DECIMAL_MAX_DIGITS)
		return error_damaged(err,
				     "a variant's decimal has the scale %u",
				     out->type.scale);
	return 0;
}

static void take_container(struct cursor *in, bool is_object, unsigned flags,
			   struct variant *out)
{
	bool is_large = flags & (is_object ? 16 : 4);

	out->type.kind = is_object ? TYPE_STRUCT : TYPE_LIST;
	out->count = cursor_little(in, is_large ? 4 : 1);
	if (is_object)
		out->name_ids =
			take_numbers(in, out->count, (flags >> 2 & 3) + 1);
	out->body = take_items(in, out->count, (flags & 3) + 1, &out->offsets);
}

int variant_parse(struct variant *out, struct span bytes, struct error *err)
{
	struct cursor in = cursor_over(bytes);
	unsigned header = cursor_byte(&in), rest = header >> 2;
	enum basic basic = header & 3;

	*out = (struct variant){ .type = { TYPE_STRING } };
	if (basic == BASIC_PRIMITIVE)
		TRY(take_primitive(&in, rest, out, err));
	else if (basic == BASIC_SHORT_STRING)
		out->value.bytes = cursor_take(&in, rest);
	else
		take_container(&in, basic == BASIC_OBJECT, rest, out);
	out->size_bytes = bytes.len - cursor_left(&in);
	return in.failed ? error_damaged(err, "a variant is cut short") : 0;
}

struct span variant_member(const struct variant *container, size_t index)
{
	size_t offset = number_at(container->offsets, index);

	return span_after(container->body, MIN(offset, container->body.len));
}

int variant_member_name(const struct variant *object, size_t index,
			const struct variant_names *names, struct span *out,
			struct error *err)
{
	size_t id = number_at(object->name_ids, index), start, end;

	if (id >= names->count)
		return error_damaged(err, "a variant uses name %zu of %zu", id,
				     names->count);
	start = number_at(names->offsets, id);
	end = number_at(names->offsets, id + 1);
	if (start > end || end > names->text.len)
		return error_damaged(err,
				     "a variant's metadata has a wrong offset");
	*out = (struct span){ names->text.data + start, end - start };
	return 0;
}
