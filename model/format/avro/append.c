#include "model/format/avro/append.h"

static int mismatch(const struct projection *projection, struct error *err)
{
	return error_damaged(err, "a value of '%s' does not fit its type",
			     projection->field->name);
}

static bool get_integer(const struct datum_schema *schema,
			const avro_value_t *datum, int128_t *out)
{
	int32_t small = 0;
	int64_t large = 0;
	int flag = 0, failed;

	if (schema->kind == DATUM_BOOLEAN)
		failed = avro_value_get_boolean(datum, &flag);
	else if (schema->kind == DATUM_LONG)
		failed = avro_value_get_long(datum, &large);
	else
		failed = avro_value_get_int(datum, &small);
	*out = large + small + (flag != 0);
	return !failed;
}

static bool get_bytes(const struct datum_schema *schema,
		      const avro_value_t *datum, struct span *out)
{
	const void *data = NULL;
	int128_t symbol;
	int failed;

	switch (schema->kind) {
	case DATUM_ENUM: /* in range: libavro_decoder_read() has seen it */
		if (!get_integer(schema, datum, &symbol))
			return false;
		*out = span_of(schema->members[symbol].name);
		return true;
	case DATUM_STRING:
		failed = avro_value_get_string(datum, &out->data, &out->len);
		out->len -= out->len > 0; /* it counts a NUL of its own */
		return !failed;
	case DATUM_FIXED:
		failed = avro_value_get_fixed(datum, &data, &out->len);
		break;
	default:
		failed = avro_value_get_bytes(datum, &data, &out->len);
	}
	out->data = data;
	return !failed;
}

static bool get_primitive(const struct datum_schema *schema,
			  const avro_value_t *datum, struct type type,
			  struct value *out)
{
	struct span bytes = { 0 };
	float single = 0;

	if (type_held_as(type) == HELD_BYTES)
		return get_bytes(schema, datum, &out->bytes);
	if (schema->kind == DATUM_DOUBLE)
		return !avro_value_get_double(datum, &out->real);
	if (schema->kind == DATUM_FLOAT) {
		int failed = avro_value_get_float(datum, &single);

		out->real = single;
		return !failed;
	}
	if (schema->type.kind == TYPE_DECIMAL ?
		    !get_bytes(schema, datum, &bytes) ||
			    !value_decimal_from_bytes(bytes, &out->integer) :
		    !get_integer(schema, datum, &out->integer))
		return false;
	return value_convert(schema->type, type, &out->integer);
}

/* Appends to each child its member of `record`, which may be NULL. */
static int append_members(struct column *column,
			  const struct projection *projection,
			  const struct datum_schema *schema,
			  const avro_value_t *record, struct error *err)
{
	for (size_t i = 0; i < projection->child_count; i++) {
		const struct projection *child = &projection->children[i];
		const struct datum_schema_member *member;
		avro_value_t datum;

		if (!child->source)
			continue;
		member = child->source->origin;
		if (record &&
		    avro_value_get_by_index(record,
					    (size_t)(member - schema->members),
					    &datum, NULL))
			return mismatch(child, err);
		TRY(append_datum(&column->children[i], child, member->schema,
				 record ? &datum : NULL, err));
	}
	return 0;
}

static int append_items(struct column *column,
			const struct projection *projection,
			const struct datum_schema *schema,
			const avro_value_t *array, struct error *err)
{
	const struct datum_schema *item =
		schema->kind == DATUM_MAP ? schema : schema->members[0].schema;
	struct slice slice = { 0 }, *slots;
	size_t count = 0;

	if (avro_value_get_size(array, &count))
		return mismatch(projection, err);
	for (size_t i = 0; i < count; i++) {
		avro_value_t datum;

		if (avro_value_get_by_index(array, i, &datum, NULL))
			return mismatch(projection, err);
		if (schema->type.kind == TYPE_MAP)
			TRY(append_members(column, projection, item, &datum,
					   err));
		else if (projection->children[0].source)
			TRY(append_datum(&column->children[0],
					 &projection->children[0], item, &datum,
					 err));
	}
	for (size_t i = 0; i < column->child_count; i++)
		if (projection->children[i].source)
			slice.start =
				(uint32_t)(column->children[i].count - count);
	slice.len = (uint32_t)count;
	slots = buffer_items(&column->values);
	slots[column->count - 1] = slice;
	return 0;
}

int append_datum(struct column *column, const struct projection *projection,
		 const struct datum_schema *schema, const avro_value_t *datum,
		 struct error *err)
{
	SCOPED(arena_release) struct arena parsed = { 0 };
	struct type type = projection->field->type;
	struct value value = { 0 };
	avro_value_t branch;

	if (datum && schema->kind == DATUM_UNION) {
		if (avro_value_get_current_branch(datum, &branch))
			return mismatch(projection, err);
		datum = &branch;
	}
	if (datum && avro_value_get_type(datum) == AVRO_NULL)
		datum = NULL;
	schema = datum_schema_unwrap(schema);
	if (datum && !type_is_nested(type) &&
	    !get_primitive(schema, datum, type, &value))
		return mismatch(projection, err);
	/* Avro's own uuid is text, where Iceberg's is 16 bytes. */
	if (datum && type.kind == TYPE_UUID && schema->kind == DATUM_STRING)
		TRY(value_parse(type, value.bytes, &parsed, &value, err));
	TRY(column_append(column, type, datum ? value : VALUE_NULL, err));
	if (schema->kind == DATUM_RECORD)
		return append_members(column, projection, schema, datum, err);
	return datum && type_is_nested(type) ?
		       append_items(column, projection, schema, datum, err) :
		       0;
}
