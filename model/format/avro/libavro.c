#include "model/format/avro/libavro.h"

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/format/avro/datum.h"

/* About what libavro-c takes for each node of a type, besides any fixed. */
#define NODE_BYTES 16

static void put_schema(struct buffer *out, const struct datum_schema *schema,
		       size_t *serial);

static void put_members(struct buffer *out, const struct datum_schema *schema,
			size_t *serial)
{
	buffer_putc(out, '[');
	for (size_t i = 0; i < schema->member_count; i++) {
		buffer_puts(out, i ? "," : "");
		if (schema->kind == DATUM_RECORD)
			buffer_printf(out, "{\"name\":\"f%zu\",\"type\":", i);
		put_schema(out, schema->members[i].schema, serial);
		buffer_puts(out, schema->kind == DATUM_RECORD ? "}" : "");
	}
	/* libavro-c cannot hold items of no size, and its nulls have one. */
	if (schema->kind == DATUM_RECORD && !schema->member_count)
		buffer_puts(out, "{\"name\":\"f\",\"type\":\"null\"}");
	buffer_putc(out, ']');
}

/* Under made-up names, since libavro-c refuses many real ones. */
static void put_schema(struct buffer *out, const struct datum_schema *schema,
		       size_t *serial)
{
	static const char *const primitives[] = {
		[DATUM_NULL] = "null",	 [DATUM_BOOLEAN] = "boolean",
		[DATUM_INT] = "int",	 [DATUM_LONG] = "long",
		[DATUM_FLOAT] = "float", [DATUM_DOUBLE] = "double",
		[DATUM_BYTES] = "bytes", [DATUM_STRING] = "string",
		[DATUM_ENUM] = "int",
	};

	switch (schema->kind) {
	case DATUM_UNION:
		put_members(out, schema, serial);
		return;
	case DATUM_FIXED:
		buffer_printf(
			out,
			"{\"type\":\"fixed\",\"name\":\"t%zu\",\"size\":%u",
			++*serial, schema->fixed_bytes);
		break;
	case DATUM_ARRAY:
		buffer_puts(out, "{\"type\":\"array\",\"items\":");
		put_schema(out, schema->members[0].schema, serial);
		break;
	case DATUM_MAP:
		/* The same bytes, but keys keep their order and their NULs. */
		buffer_printf(out,
			      "{\"type\":\"array\",\"items\":{\"type\":"
			      "\"record\",\"name\":\"t%zu\",\"fields\":",
			      ++*serial);
		put_members(out,
			    &(struct datum_schema){ .kind = DATUM_RECORD,
						    .members = schema->members,
						    .member_count = 2 },
			    serial);
		buffer_putc(out, '}');
		break;
	case DATUM_RECORD:
		buffer_printf(
			out,
			"{\"type\":\"record\",\"name\":\"t%zu\",\"fields\":",
			++*serial);
		put_members(out, schema, serial);
		break;
	default:
		buffer_printf(out, "{\"type\":\"%s\"",
			      primitives[schema->kind]);
	}
	buffer_putc(out, '}');
}

int libavro_decoder_init(struct libavro_decoder *g,
			 const struct datum_schema *schema, struct error *err)
{
	SCOPED(buffer_release) struct buffer json = { 0 };
	avro_schema_t parsed;
	size_t serial = 0;

	/* libavro-c makes room for every fixed before it has seen a byte. */
	if (schema->fixed_total_bytes > LIMIT_AVRO_FIXED_BYTES)
		return error_limit(err,
				   "the size of an Avro record's fixed fields",
				   LIMIT_AVRO_FIXED_BYTES);
	put_schema(&json, schema, &serial);
	TRY(buffer_check(&json, err));
	g->schema = schema;
	if (avro_schema_from_json_length(json.data, json.len, &parsed) == 0) {
		g->class = avro_generic_class_from_schema(parsed);
		avro_schema_decref(parsed);
	}
	/* All threads share its error text, so we never quote that. */
	if (!g->class)
		return error_damaged(err, "libavro-c refuses the Avro schema");
	g->reader = avro_reader_memory("", 0);
	if (!g->reader || avro_generic_value_new(g->class, &g->record))
		return error_memory(err);
	return 0;
}

static void survey(struct cursor *in, const struct datum_schema *schema,
		   uint64_t *room_bytes);

static void survey_members(struct cursor *in, const struct datum_schema *schema,
			   uint64_t *room_bytes)
{
	for (size_t i = 0; i < schema->member_count; i++)
		if (schema->members[i].schema->takes_bytes)
			survey(in, schema->members[i].schema, room_bytes);
}

/* libavro-c gives an item room for all that it could hold, even a null one. */
static void survey_items(struct cursor *in, const struct datum_schema *schema,
			 uint64_t *room_bytes)
{
	uint64_t item_bytes =
		(schema->nodes - 1) * NODE_BYTES + schema->fixed_total_bytes;

	for (uint64_t count; (count = datum_block(in));) {
		*room_bytes += MIN(count, LIMIT_BLOCK_BYTES) * item_bytes;
		if (*room_bytes > LIMIT_BLOCK_BYTES)
			cursor_fail(in);
		while (count-- && !in->failed)
			survey_members(in, schema, room_bytes);
	}
}

/* Checks a value, and adds up the room that its arrays and maps will take. */
static void survey(struct cursor *in, const struct datum_schema *schema,
		   uint64_t *room_bytes)
{
	schema = datum_enter(in, schema);
	if (!schema)
		return;
	if (schema->kind == DATUM_RECORD)
		survey_members(in, schema, room_bytes);
	else if (schema->kind == DATUM_ARRAY || schema->kind == DATUM_MAP)
		survey_items(in, schema, room_bytes);
	else if (schema->kind != DATUM_BOOLEAN)
		datum_skip(in, schema);
	else if (cursor_byte(in) > 1)
		cursor_fail(in);
}

int libavro_decoder_read(struct libavro_decoder *g, struct cursor *in,
			 struct error *err)
{
	const uint8_t *start = in->at;
	uint64_t room_bytes = 0;

	/* First, because libavro-c allocates whatever a length asks for. */
	survey(in, g->schema, &room_bytes);
	if (room_bytes > LIMIT_BLOCK_BYTES)
		return error_limit(err, "an Avro record's decoded size",
				   LIMIT_BLOCK_BYTES);
	if (room_bytes > MIB) /* a batch of these takes long */
		TRY(cancel_check(err));
	avro_reader_memory_set_source(g->reader, (const char *)start,
				      in->at - start);
	if (in->failed || avro_value_read(g->reader, &g->record))
		return error_damaged(err,
				     "an Avro record is corrupt or cut short");
	return 0;
}

void libavro_decoder_release(struct libavro_decoder *g)
{
	if (g->record.self)
		avro_value_decref(&g->record);
	if (g->reader)
		avro_reader_free(g->reader);
	if (g->class)
		avro_value_iface_decref(g->class);
	*g = (struct libavro_decoder){ 0 };
}
