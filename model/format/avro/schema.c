#include "model/format/avro/schema.h"

#include <jansson.h>

#include "model/base/buffer.h"
#include "model/base/limits.h"
#include "model/base/map.h"

#define NO_NAMESPACE 0 /* its number: the empty one is added first */

struct parser {
	struct arena *arena;
	struct map spaces; /* numbered, so that no name holds a copy of one */
	size_t space;	   /* of the enclosing record */
	struct map names;  /* each a namespace's number and a short name */
	VECTOR(const struct datum_schema *) named; /* by the name's number */
	struct error *err;
};

static const struct {
	const char *name;
	enum type_kind means;
} kinds[] = {
	[DATUM_NULL] = { "null", TYPE_UNKNOWN },
	[DATUM_BOOLEAN] = { "boolean", TYPE_BOOLEAN },
	[DATUM_INT] = { "int", TYPE_INT },
	[DATUM_LONG] = { "long", TYPE_LONG },
	[DATUM_FLOAT] = { "float", TYPE_FLOAT },
	[DATUM_DOUBLE] = { "double", TYPE_DOUBLE },
	[DATUM_BYTES] = { "bytes", TYPE_BINARY },
	[DATUM_STRING] = { "string", TYPE_STRING },
	[DATUM_FIXED] = { "fixed", TYPE_FIXED },
	[DATUM_ENUM] = { "enum", TYPE_STRING },
	[DATUM_ARRAY] = { "array", TYPE_LIST },
	[DATUM_MAP] = { "map", TYPE_MAP },
	[DATUM_UNION] = { "union", TYPE_UNSUPPORTED },
	[DATUM_RECORD] = { "record", TYPE_STRUCT },
};

static const struct {
	const char *name;
	enum datum_schema_kind on;
	struct type type;
} logical_types[] = {
	{ "date", DATUM_INT, { TYPE_DATE } },
	{ "time-millis", DATUM_INT, { TYPE_TIME, 3 } },
	{ "time-micros", DATUM_LONG, { TYPE_TIME, 6 } },
	{ "timestamp-millis", DATUM_LONG, { TYPE_TIMESTAMP, 3 } },
	{ "timestamp-micros", DATUM_LONG, { TYPE_TIMESTAMP, 6 } },
	{ "timestamp-nanos", DATUM_LONG, { TYPE_TIMESTAMP, 9 } },
	{ "local-timestamp-millis", DATUM_LONG, { TYPE_TIMESTAMP, 3 } },
	{ "local-timestamp-micros", DATUM_LONG, { TYPE_TIMESTAMP, 6 } },
	{ "local-timestamp-nanos", DATUM_LONG, { TYPE_TIMESTAMP, 9 } },
	{ "uuid", DATUM_FIXED, { TYPE_UUID } },
	{ "decimal", DATUM_FIXED, { TYPE_DECIMAL } },
	{ "decimal", DATUM_BYTES, { TYPE_DECIMAL } },
	{ "map", DATUM_ARRAY, { TYPE_MAP } },
};

static const struct datum_schema map_key = {
	.kind = DATUM_STRING,
	.type = { TYPE_STRING },
	.takes_bytes = true,
	.nodes = 1,
};

static int parse(struct parser *p, const json_t *json,
		 const struct datum_schema **out);

static const char *get_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* A number from 0 to INT32_MAX, or -1. As in Java, it may be in quotes. */
static int32_t get_number(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	int64_t number = json_integer_value(value);

	if (!json_is_integer(value) &&
	    !span_to_int64(span_of(get_text(object, key)), &number))
		return -1;
	return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

static int add_members(struct parser *p, struct datum_schema *schema,
		       size_t count)
{
	schema->members =
		arena_array(p->arena, count, sizeof(*schema->members));
	schema->member_count = count;
	return schema->members ? 0 : error_memory(p->err);
}

static int parse_listed(struct parser *p, const json_t *list,
			struct datum_schema *schema)
{
	if (!json_is_array(list))
		return error_damaged(p->err, "a %s lists no members",
				     kinds[schema->kind].name);
	TRY(add_members(p, schema, json_array_size(list)));
	for (size_t i = 0; i < schema->member_count; i++) {
		struct datum_schema_member *member = &schema->members[i];
		const json_t *item = json_array_get(list, i);

		member->id = get_number(item, "field-id");
		member->name = arena_copy(
			p->arena, span_of(schema->kind == DATUM_ENUM ?
						  json_string_value(item) :
						  get_text(item, "name")));
		if (!member->name)
			return error_memory(p->err);
		if (schema->kind != DATUM_ENUM)
			TRY(parse(p,
				  schema->kind == DATUM_UNION ?
					  item :
					  json_object_get(item, "type"),
				  &member->schema));
	}
	return 0;
}

static int parse_members(struct parser *p, const json_t *json,
			 struct datum_schema *schema)
{
	switch (schema->kind) {
	case DATUM_UNION:
		return parse_listed(p, json, schema);
	case DATUM_RECORD:
		return parse_listed(p, json_object_get(json, "fields"), schema);
	case DATUM_ENUM:
		return parse_listed(p, json_object_get(json, "symbols"),
				    schema);
	case DATUM_ARRAY:
		TRY(add_members(p, schema, 1));
		schema->members[0] = (struct datum_schema_member){
			"element", get_number(json, "element-id")
		};
		return parse(p, json_object_get(json, "items"),
			     &schema->members[0].schema);
	case DATUM_MAP:
		TRY(add_members(p, schema, 2));
		schema->members[0] = (struct datum_schema_member){
			"key", get_number(json, "key-id"), &map_key
		};
		schema->members[1] = (struct datum_schema_member){
			"value", get_number(json, "value-id")
		};
		return parse(p, json_object_get(json, "values"),
			     &schema->members[1].schema);
	case DATUM_FIXED:
		if (get_number(json, "size") < 0)
			return error_damaged(p->err, "a fixed has no size");
		schema->type.length = schema->fixed_bytes =
			(uint32_t)get_number(json, "size");
		return 0;
	default:
		return 0;
	}
}

static void apply_logical_type(const json_t *json, struct datum_schema *schema)
{
	for (size_t i = 0; i < COUNT_OF(logical_types); i++)
		if (logical_types[i].on == schema->kind &&
		    !strcmp(logical_types[i].name,
			    get_text(json, "logicalType")))
			schema->type = logical_types[i].type;
	if (schema->type.kind == TYPE_DECIMAL) {
		/* Wide whatever it claims, since the bytes may say more. */
		schema->type.precision = DECIMAL_MAX_DIGITS;
		if (json_object_get(json, "scale"))
			schema->type.scale =
				(unsigned)get_number(json, "scale");
		if (schema->type.scale > DECIMAL_MAX_DIGITS)
			schema->type = (struct type){ TYPE_UNSUPPORTED };
	}
	if (schema->type.kind == TYPE_MAP && schema->kind == DATUM_ARRAY) {
		const struct datum_schema *pair = schema->members[0].schema;

		if (pair->kind != DATUM_RECORD || pair->member_count != 2)
			schema->type.kind = TYPE_UNSUPPORTED;
	}
}

/* Works out what decoders need to know to be quick and to be safe. */
static int measure(struct datum_schema *schema, struct error *err)
{
	bool record = schema->kind == DATUM_RECORD, only_varints = record;

	schema->nodes = 1;
	schema->fixed_total_bytes = schema->fixed_bytes;
	schema->takes_bytes = schema->kind == DATUM_FIXED ?
				      schema->fixed_bytes > 0 :
				      schema->kind != DATUM_NULL && !record;
	for (size_t i = 0;
	     schema->kind != DATUM_ENUM && i < schema->member_count; i++) {
		const struct datum_schema *member = schema->members[i].schema;

		schema->nodes += member->nodes;
		schema->fixed_total_bytes += member->fixed_total_bytes;
		schema->depth = MAX(schema->depth, member->depth + 1);
		schema->takes_bytes |= member->takes_bytes;
		schema->varints += member->varints;
		only_varints &= member->varints > 0;
	}
	if (!only_varints)
		schema->varints =
			schema->kind == DATUM_INT || schema->kind == DATUM_LONG;
	/* An optional column takes three nodes and two levels. */
	if (schema->nodes / 3 > LIMIT_COLUMNS)
		return error_limit(err, "the number of columns", LIMIT_COLUMNS);
	if (schema->depth / 2 > LIMIT_DEPTH)
		return error_limit(err, "the nesting of types", LIMIT_DEPTH);
	return 0;
}

/* Makes the key for `names`. A dotted name brings its own `*space`. */
static int make_key(struct parser *p, const char *name, size_t *space,
		    struct buffer *key)
{
	const char *dot = strrchr(name, '.');

	if (dot)
		TRY(map_add(&p->spaces, span_between(name, dot), space,
			    p->err));
	key->len = 0;
	buffer_append(key, space, sizeof(*space));
	buffer_puts(key, dot ? dot + 1 : name);
	return buffer_check(key, p->err);
}

/* Enters the namespace of a type that is being defined, and gives its key. */
static int begin_definition(struct parser *p, const json_t *json,
			    struct buffer *key)
{
	if (json_is_string(json_object_get(json, "namespace")))
		TRY(map_add(&p->spaces, span_of(get_text(json, "namespace")),
			    &p->space, p->err));
	return make_key(p, get_text(json, "name"), &p->space, key);
}

/* A later definition of a name hides an earlier one. */
static int define(struct parser *p, struct span key,
		  const struct datum_schema *schema)
{
	size_t index;
	int fresh = map_add(&p->names, key, &index, p->err);

	if (fresh == 0)
		p->named.items[index] = schema;
	return fresh <= 0 ? fresh : vector_add(&p->named, p->err, schema);
}

/* A name counts only once its definition has ended, so no type recurs. */
static int refer(struct parser *p, const char *name,
		 const struct datum_schema **out)
{
	SCOPED(buffer_release) struct buffer key = { 0 };
	/* There is no other way to write a name that has no namespace. */
	size_t spaces[] = { p->space, NO_NAMESPACE };

	for (size_t i = 0; i < COUNT_OF(spaces); i++) {
		size_t index;

		TRY(make_key(p, name, &spaces[i], &key));
		index = map_find(&p->names, buffer_span(&key));
		if (index < p->named.count) {
			*out = p->named.items[index];
			return 0;
		}
	}
	return error_damaged(
		p->err, "the type '%s' is unknown or contains itself", name);
}

static int build(struct parser *p, const json_t *json,
		 enum datum_schema_kind kind, const struct datum_schema **out)
{
	SCOPED(buffer_release) struct buffer key = { 0 };
	bool is_named = *get_text(json, "name") &&
			(kind == DATUM_RECORD || kind == DATUM_ENUM ||
			 kind == DATUM_FIXED);
	struct datum_schema *schema = arena_array(p->arena, 1, sizeof(*schema));
	size_t outer_space = p->space;

	if (!schema)
		return error_memory(p->err);
	*schema = (struct datum_schema){ kind, { kinds[kind].means } };
	if (is_named)
		TRY(begin_definition(p, json, &key));
	TRY(parse_members(p, json, schema));
	apply_logical_type(json, schema);
	TRY(measure(schema, p->err));
	if (is_named)
		TRY(define(p, buffer_span(&key), schema));
	p->space = outer_space;
	*out = schema;
	return 0;
}

static int parse(struct parser *p, const json_t *json,
		 const struct datum_schema **out)
{
	const json_t *inner = json_object_get(json, "type");
	const char *name = json_is_string(json) ? json_string_value(json) :
						  get_text(json, "type");
	/* Standing alone, a word such as "fixed" is some type's own name. */
	enum datum_schema_kind last = inner ? DATUM_RECORD : DATUM_STRING;

	if (json_is_array(json))
		return build(p, json, DATUM_UNION, out);
	if (inner && !json_is_string(inner))
		return parse(p, inner, out);
	for (enum datum_schema_kind kind = DATUM_NULL; kind <= last; kind++)
		if (!strcmp(kinds[kind].name, name))
			return build(p, json, kind, out);
	return refer(p, name, out);
}

static int parse_root(struct parser *p, const json_t *json,
		      const struct datum_schema **out)
{
	TRY(map_add(&p->spaces, SPAN(""), &p->space, p->err));
	TRY(parse(p, json, out));
	if ((*out)->kind != DATUM_RECORD || !(*out)->takes_bytes)
		return error_damaged(p->err,
				     "its root is not a record with fields");
	return 0;
}

int datum_schema_parse(const struct datum_schema **out, struct span json,
		       struct arena *arena, struct error *err)
{
	struct parser p = { .arena = arena, .err = err };
	json_error_t problem;
	json_t *root =
		json_loadb(json.data, json.len, JSON_ALLOW_NUL, &problem);
	int rc = root ? parse_root(&p, root, out) :
			error_damaged(err, "%s", problem.text);

	json_decref(root);
	map_release(&p.spaces);
	map_release(&p.names);
	vector_release(&p.named);
	return error_wrap(err, rc, "Avro schema");
}

const struct datum_schema *
datum_schema_unwrap(const struct datum_schema *schema)
{
	const struct datum_schema *held = NULL;

	if (schema->kind != DATUM_UNION)
		return schema;
	for (size_t i = 0; i < schema->member_count; i++) {
		if (schema->members[i].schema->kind == DATUM_NULL)
			continue;
		if (held)
			return schema;
		held = schema->members[i].schema;
	}
	if (!held && schema->member_count)
		return schema->members[0].schema; /* it is always null */
	return held ? held : schema;
}
