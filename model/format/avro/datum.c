#include "model/format/avro/datum.h"

static bool has_empty_items(const struct datum_schema *schema)
{
	return schema->kind == DATUM_ARRAY &&
	       !schema->members[0].schema->takes_bytes;
}

const struct datum_schema *datum_expect(struct cursor *in,
					const struct datum_schema *schema,
					enum datum_schema_kind kind)
{
	schema = datum_enter(in, schema);
	if (!schema || (schema->kind == kind && !has_empty_items(schema)))
		return schema;
	cursor_fail(in);
	return NULL;
}

uint64_t datum_block(struct cursor *in)
{
	int64_t signed_count = cursor_zigzag(in);
	uint64_t count = (uint64_t)signed_count;

	if (signed_count < 0) {
		count = 0 - count;
		cursor_varint(in); /* the block's size, which we do not trust */
	}
	return in->failed ? 0 : count;
}

/* As datum_block(), where every item takes a byte. */
static uint64_t block_items(struct cursor *in)
{
	uint64_t count = datum_block(in);

	if (count <= cursor_left(in))
		return count;
	cursor_fail(in);
	return 0;
}

bool datum_next_item(struct cursor *in, uint64_t *left)
{
	if (!*left)
		*left = block_items(in);
	return !in->failed && (*left)-- > 0;
}

static inline struct span take_counted(struct cursor *in)
{
	return cursor_take(in, (uint64_t)cursor_zigzag(in));
}

/* Most of a manifest is column statistics, so count varints by the word. */
static void skip_varints(struct cursor *in, uint64_t count)
{
	const uint64_t ones = 0x0101010101010101;
	const uint8_t *at = in->at;

	for (; count >= 8 && in->end - at >= 8; at += 8) {
		uint64_t word;

		memcpy(&word, at, sizeof(word));
		count -= ((~word >> 7) & ones) * ones >> 56;
	}
	while (count && at < in->end)
		count -= *at++ < 0x80;
	in->at = at;
	in->failed |= count > 0;
}

static inline void skip_members(struct cursor *in,
				const struct datum_schema *schema)
{
	for (size_t i = 0; i < schema->member_count; i++) {
		const struct datum_schema *member = schema->members[i].schema;

		if (member->varints == 1)
			cursor_varint(in);
		else if (member->kind == DATUM_BYTES)
			take_counted(in);
		else
			datum_skip(in, member);
	}
}

static void skip_items(struct cursor *in, const struct datum_schema *schema)
{
	const struct datum_schema *item = schema;

	if (has_empty_items(schema)) {
		while (datum_block(in))
			continue;
		return;
	}
	if (schema->kind == DATUM_ARRAY &&
	    schema->members[0].schema->kind == DATUM_RECORD)
		item = schema->members[0].schema;
	for (uint64_t count; (count = block_items(in));) {
		if (item->varints)
			skip_varints(in, count * item->varints);
		else
			while (count-- && !in->failed)
				skip_members(in, item);
	}
}

void datum_skip(struct cursor *in, const struct datum_schema *schema)
{
	schema = datum_enter(in, schema);
	switch (schema ? schema->kind : DATUM_NULL) {
	case DATUM_BOOLEAN:
		cursor_take(in, 1);
		break;
	case DATUM_INT:
	case DATUM_LONG:
		cursor_varint(in);
		break;
	case DATUM_ENUM:
		if ((uint64_t)cursor_zigzag(in) >= schema->member_count)
			cursor_fail(in);
		break;
	case DATUM_FLOAT:
		cursor_take(in, sizeof(float));
		break;
	case DATUM_DOUBLE:
		cursor_take(in, sizeof(double));
		break;
	case DATUM_BYTES:
	case DATUM_STRING:
		take_counted(in);
		break;
	case DATUM_FIXED:
		cursor_take(in, schema->fixed_bytes);
		break;
	case DATUM_ARRAY:
	case DATUM_MAP:
		skip_items(in, schema);
		break;
	case DATUM_RECORD:
		if (schema->takes_bytes)
			skip_members(in, schema);
		break;
	default:
		break;
	}
}

bool datum_bytes(struct cursor *in, const struct datum_schema *schema,
		 struct span *out)
{
	schema = datum_enter(in, schema);
	if (!schema)
		return false;
	if (schema->kind == DATUM_BYTES || schema->kind == DATUM_STRING)
		*out = take_counted(in);
	else if (schema->kind == DATUM_FIXED)
		*out = cursor_take(in, schema->fixed_bytes);
	else
		cursor_fail(in);
	return !in->failed;
}

static bool read_number(struct cursor *in, const struct datum_schema *schema,
			struct type type, int128_t *out)
{
	struct type from = schema->type;
	struct span bytes;
	int64_t number;

	if (type.kind == TYPE_DECIMAL && schema->kind >= DATUM_BYTES)
		return datum_bytes(in, schema, &bytes) &&
		       value_decimal_from_bytes(bytes, out) &&
		       value_convert(from, type, out);
	if (!datum_long(in, schema, &number))
		return false;
	*out = number;
	return value_convert(from, type, out);
}

struct value datum_value(struct cursor *in, const struct datum_schema *schema,
			 struct type type)
{
	struct value value = { 0 };
	bool fits;

	schema = datum_enter(in, schema);
	if (!schema)
		return VALUE_NULL;
	switch (type_held_as(type)) {
	case HELD_REAL:
		fits = type_held_as(schema->type) == HELD_REAL;
		value.real = schema->kind == DATUM_FLOAT ? cursor_float(in) :
							   cursor_double(in);
		break;
	case HELD_BYTES:
		fits = datum_bytes(in, schema, &value.bytes);
		break;
	default:
		fits = type_held_as(type) != HELD_NOTHING &&
		       read_number(in, schema, type, &value.integer);
	}
	if (!fits)
		cursor_fail(in);
	return in->failed ? VALUE_NULL : value;
}
