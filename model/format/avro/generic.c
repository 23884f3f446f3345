#include "model/format/avro/generic.h"

#include "model/base/limits.h"
#include "model/format/avro/datum.h"

static void put_schema(struct buffer *out, const struct shape *shape,
		       size_t *serial);

static void put_members(struct buffer *out, const struct shape *shape,
			size_t *serial)
{
	buffer_putc(out, '[');
	for (size_t i = 0; i < shape->member_count; i++) {
		buffer_puts(out, i ? "," : "");
		if (shape->kind == SHAPE_RECORD)
			buffer_printf(out, "{\"name\":\"f%zu\",\"type\":", i);
		put_schema(out, shape->members[i].shape, serial);
		buffer_puts(out, shape->kind == SHAPE_RECORD ? "}" : "");
	}
	buffer_putc(out, ']');
}

/* Under made-up names, since libavro-c refuses many real ones. */
static void put_schema(struct buffer *out, const struct shape *shape,
		       size_t *serial)
{
	static const char *const primitives[] = {
		[SHAPE_NULL] = "null",	 [SHAPE_BOOLEAN] = "boolean",
		[SHAPE_INT] = "int",	 [SHAPE_LONG] = "long",
		[SHAPE_FLOAT] = "float", [SHAPE_DOUBLE] = "double",
		[SHAPE_BYTES] = "bytes", [SHAPE_STRING] = "string",
		[SHAPE_ENUM] = "int",
	};

	switch (shape->kind) {
	case SHAPE_UNION:
		put_members(out, shape, serial);
		return;
	case SHAPE_FIXED:
		buffer_printf(
			out,
			"{\"type\":\"fixed\",\"name\":\"t%zu\",\"size\":%u",
			++*serial, shape->fixed_bytes);
		break;
	case SHAPE_ARRAY:
		buffer_puts(out, "{\"type\":\"array\",\"items\":");
		put_schema(out, shape->members[0].shape, serial);
		break;
	case SHAPE_MAP:
		/* The same bytes, but keys keep their order and their NULs. */
		buffer_printf(out,
			      "{\"type\":\"array\",\"items\":{\"type\":"
			      "\"record\",\"name\":\"t%zu\",\"fields\":",
			      ++*serial);
		put_members(out,
			    &(struct shape){ .kind = SHAPE_RECORD,
					     .members = shape->members,
					     .member_count = 2 },
			    serial);
		buffer_putc(out, '}');
		break;
	case SHAPE_RECORD:
		buffer_printf(
			out,
			"{\"type\":\"record\",\"name\":\"t%zu\",\"fields\":",
			++*serial);
		put_members(out, shape, serial);
		break;
	default:
		buffer_printf(out, "{\"type\":\"%s\"", primitives[shape->kind]);
	}
	buffer_putc(out, '}');
}

/* libavro-c makes room for every fixed before it has seen a byte. */
static size_t fixed_bytes(const struct shape *shape)
{
	size_t total = shape->fixed_bytes;

	for (size_t i = 0; shape->kind != SHAPE_ENUM && i < shape->member_count;
	     i++)
		total += fixed_bytes(shape->members[i].shape);
	return total;
}

int generic_init(struct generic *g, const struct shape *shape,
		 struct error *err)
{
	SCOPED(buffer_release) struct buffer json = { 0 };
	avro_schema_t schema;
	size_t serial = 0;

	if (fixed_bytes(shape) > LIMIT_AVRO_FIXED_BYTES)
		return error_limit(err,
				   "the size of an Avro record's fixed fields",
				   LIMIT_AVRO_FIXED_BYTES);
	put_schema(&json, shape, &serial);
	TRY(buffer_check(&json, err));
	/* Its error text is one buffer for all threads, so we never quote it.
	 */
	if (avro_schema_from_json_length(json.data, json.len, &schema))
		return error_damaged(err, "libavro-c refuses the Avro schema");
	g->shape = shape;
	g->class = avro_generic_class_from_schema(schema);
	avro_schema_decref(schema);
	if (!g->class)
		return error_damaged(err, "libavro-c refuses the Avro schema");
	g->reader = avro_reader_memory("", 0);
	if (!g->reader || avro_generic_value_new(g->class, &g->record))
		return error_memory(err);
	return 0;
}

/* Of arrays and maps at any depth, in a value that has been checked. */
static uint64_t count_items(struct cursor *in, const struct shape *shape)
{
	uint64_t count = 0, left = 0;

	shape = datum_enter(in, shape);
	if (shape && shape->kind < SHAPE_ARRAY)
		datum_skip(in, shape);
	if (!shape || shape->kind < SHAPE_ARRAY)
		return 0;
	for (bool first = true;
	     shape->kind == SHAPE_RECORD ? first : datum_next_item(in, &left);
	     first = false) {
		count += shape->kind != SHAPE_RECORD;
		for (size_t i = 0; i < shape->member_count; i++)
			count += count_items(in, shape->members[i].shape);
	}
	return count;
}

int generic_read(struct generic *g, struct cursor *in, struct error *err)
{
	const uint8_t *start = in->at;

	/* First, because libavro-c allocates whatever a length asks for. */
	datum_skip(in, g->shape);
	if (!in->failed && (size_t)(in->at - start) > LIMIT_BATCH_VALUES &&
	    count_items(&(struct cursor){ start, in->at }, g->shape) >
		    LIMIT_BATCH_VALUES)
		return error_limit(err, "the number of values in one batch",
				   LIMIT_BATCH_VALUES);
	avro_reader_memory_set_source(g->reader, (const char *)start,
				      in->at - start);
	if (in->failed || avro_value_read(g->reader, &g->record))
		return error_damaged(err,
				     "an Avro record is corrupt or cut short");
	return 0;
}

void generic_release(struct generic *g)
{
	if (g->record.self)
		avro_value_decref(&g->record);
	if (g->reader)
		avro_reader_free(g->reader);
	if (g->class)
		avro_value_iface_decref(g->class);
	*g = (struct generic){ 0 };
}
