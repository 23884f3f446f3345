#include "model/format/avro/shape.h"

#include <jansson.h>

#include "model/base/limits.h"
#include "model/base/map.h"

struct parser {
	struct arena *arena;
	struct map names;
	VECTOR(const struct shape *) named; /* by the name's number */
	struct error *err;
};

static const struct {
	const char *name;
	enum type_kind means;
} kinds[] = {
	[SHAPE_NULL] = { "null", TYPE_UNKNOWN },
	[SHAPE_BOOLEAN] = { "boolean", TYPE_BOOLEAN },
	[SHAPE_INT] = { "int", TYPE_INT },
	[SHAPE_LONG] = { "long", TYPE_LONG },
	[SHAPE_FLOAT] = { "float", TYPE_FLOAT },
	[SHAPE_DOUBLE] = { "double", TYPE_DOUBLE },
	[SHAPE_BYTES] = { "bytes", TYPE_BINARY },
	[SHAPE_STRING] = { "string", TYPE_STRING },
	[SHAPE_FIXED] = { "fixed", TYPE_FIXED },
	[SHAPE_ENUM] = { "enum", TYPE_STRING },
	[SHAPE_ARRAY] = { "array", TYPE_LIST },
	[SHAPE_MAP] = { "map", TYPE_MAP },
	[SHAPE_UNION] = { "union", TYPE_UNSUPPORTED },
	[SHAPE_RECORD] = { "record", TYPE_STRUCT },
};

static const struct {
	const char *name;
	enum shape_kind on;
	struct type type;
} logical_types[] = {
	{ "date", SHAPE_INT, { TYPE_DATE } },
	{ "time-millis", SHAPE_INT, { TYPE_TIME, 3 } },
	{ "time-micros", SHAPE_LONG, { TYPE_TIME, 6 } },
	{ "timestamp-millis", SHAPE_LONG, { TYPE_TIMESTAMP, 3 } },
	{ "timestamp-micros", SHAPE_LONG, { TYPE_TIMESTAMP, 6 } },
	{ "timestamp-nanos", SHAPE_LONG, { TYPE_TIMESTAMP, 9 } },
	{ "local-timestamp-millis", SHAPE_LONG, { TYPE_TIMESTAMP, 3 } },
	{ "local-timestamp-micros", SHAPE_LONG, { TYPE_TIMESTAMP, 6 } },
	{ "local-timestamp-nanos", SHAPE_LONG, { TYPE_TIMESTAMP, 9 } },
	{ "uuid", SHAPE_FIXED, { TYPE_UUID } },
	{ "decimal", SHAPE_FIXED, { TYPE_DECIMAL } },
	{ "decimal", SHAPE_BYTES, { TYPE_DECIMAL } },
	{ "map", SHAPE_ARRAY, { TYPE_MAP } },
};

static const struct shape map_key = {
	.kind = SHAPE_STRING,
	.type = { TYPE_STRING },
	.takes_bytes = true,
	.nodes = 1,
};

static int parse(struct parser *p, const json_t *json,
		 const struct shape **out);

static const char *get_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* A number from 0 to INT32_MAX, or -1. */
static int32_t get_number(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	json_int_t number =
		json_is_integer(value) ? json_integer_value(value) : -1;

	return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

/* Namespaces are ignored: Iceberg's names are unique without them. */
static struct span short_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return span_of(dot ? dot + 1 : name);
}

static int add_members(struct parser *p, struct shape *shape, size_t count)
{
	shape->members = arena_array(p->arena, count, sizeof(*shape->members));
	shape->member_count = count;
	return shape->members ? 0 : error_memory(p->err);
}

static int parse_listed(struct parser *p, const json_t *list,
			struct shape *shape)
{
	if (!json_is_array(list))
		return error_damaged(p->err, "a %s lists no members",
				     kinds[shape->kind].name);
	TRY(add_members(p, shape, json_array_size(list)));
	for (size_t i = 0; i < shape->member_count; i++) {
		struct shape_member *member = &shape->members[i];
		const json_t *item = json_array_get(list, i);

		member->id = get_number(item, "field-id");
		member->name = arena_copy(
			p->arena, span_of(shape->kind == SHAPE_ENUM ?
						  json_string_value(item) :
						  get_text(item, "name")));
		if (!member->name)
			return error_memory(p->err);
		if (shape->kind != SHAPE_ENUM)
			TRY(parse(p,
				  shape->kind == SHAPE_UNION ?
					  item :
					  json_object_get(item, "type"),
				  &member->shape));
	}
	return 0;
}

static int parse_members(struct parser *p, const json_t *json,
			 struct shape *shape)
{
	switch (shape->kind) {
	case SHAPE_UNION:
		return parse_listed(p, json, shape);
	case SHAPE_RECORD:
		return parse_listed(p, json_object_get(json, "fields"), shape);
	case SHAPE_ENUM:
		return parse_listed(p, json_object_get(json, "symbols"), shape);
	case SHAPE_ARRAY:
		TRY(add_members(p, shape, 1));
		shape->members[0] =
			(struct shape_member){ "element",
					       get_number(json, "element-id") };
		return parse(p, json_object_get(json, "items"),
			     &shape->members[0].shape);
	case SHAPE_MAP:
		TRY(add_members(p, shape, 2));
		shape->members[0] = (struct shape_member){
			"key", get_number(json, "key-id"), &map_key
		};
		shape->members[1] =
			(struct shape_member){ "value",
					       get_number(json, "value-id") };
		return parse(p, json_object_get(json, "values"),
			     &shape->members[1].shape);
	case SHAPE_FIXED:
		if (get_number(json, "size") < 0)
			return error_damaged(p->err, "a fixed has no size");
		shape->type.length = shape->fixed_bytes =
			(uint32_t)get_number(json, "size");
		return 0;
	default:
		return 0;
	}
}

static void apply_logical_type(const json_t *json, struct shape *shape)
{
	for (size_t i = 0; i < COUNT_OF(logical_types); i++)
		if (logical_types[i].on == shape->kind &&
		    !strcmp(logical_types[i].name,
			    get_text(json, "logicalType")))
			shape->type = logical_types[i].type;
	if (shape->type.kind == TYPE_DECIMAL) {
		/* Wide whatever it claims, since the bytes may say more. */
		shape->type.precision = DECIMAL_MAX_DIGITS;
		shape->type.scale = (unsigned)MAX(get_number(json, "scale"), 0);
		if (shape->type.scale > DECIMAL_MAX_DIGITS)
			shape->type = (struct type){ TYPE_UNSUPPORTED };
	}
	if (shape->type.kind == TYPE_MAP && shape->kind == SHAPE_ARRAY) {
		const struct shape *pair = shape->members[0].shape;

		if (pair->kind != SHAPE_RECORD || pair->member_count != 2)
			shape->type.kind = TYPE_UNSUPPORTED;
	}
}

/* Works out what decoders need to know to be quick and to be safe. */
static int measure(struct shape *shape, struct error *err)
{
	bool record = shape->kind == SHAPE_RECORD, only_varints = record;

	shape->nodes = 1;
	shape->takes_bytes = shape->kind == SHAPE_FIXED ?
				     shape->fixed_bytes > 0 :
				     shape->kind != SHAPE_NULL && !record;
	for (size_t i = 0; shape->kind != SHAPE_ENUM && i < shape->member_count;
	     i++) {
		const struct shape *member = shape->members[i].shape;

		shape->nodes += member->nodes;
		shape->depth = MAX(shape->depth, member->depth + 1);
		shape->takes_bytes |= member->takes_bytes;
		shape->varints += member->varints;
		only_varints &= member->varints > 0;
	}
	if (!only_varints)
		shape->varints =
			shape->kind == SHAPE_INT || shape->kind == SHAPE_LONG;
	/* An optional column takes three nodes and two levels. */
	if (shape->nodes / 3 > LIMIT_COLUMNS)
		return error_limit(err, "the number of columns", LIMIT_COLUMNS);
	if (shape->depth / 2 > LIMIT_DEPTH)
		return error_limit(err, "the nesting of types", LIMIT_DEPTH);
	/* Or a few bytes could claim any number of them. */
	if (shape->kind == SHAPE_ARRAY && !shape->members[0].shape->takes_bytes)
		return error_set(err, -ENOTSUP,
				 "an array of empty values is not supported");
	return 0;
}

static int define(struct parser *p, const char *name, const struct shape *shape)
{
	size_t index;
	int fresh = map_add(&p->names, short_name(name), &index, p->err);

	if (fresh == 0)
		p->named.items[index] = shape;
	return fresh <= 0 ? fresh : vector_add(&p->named, p->err, shape);
}

/* A name counts only once its definition has ended, so no type recurs. */
static int refer(struct parser *p, const char *name, const struct shape **out)
{
	size_t index = map_find(&p->names, short_name(name));

	if (index >= p->named.count)
		return error_damaged(
			p->err, "the type '%s' is unknown or contains itself",
			name);
	*out = p->named.items[index];
	return 0;
}

static int parse(struct parser *p, const json_t *json, const struct shape **out)
{
	const json_t *inner = json_object_get(json, "type");
	const char *name = json_is_string(json) ? json_string_value(json) :
						  get_text(json, "type");
	struct shape *shape;
	size_t kind = 0;

	if (inner && !json_is_string(inner))
		return parse(p, inner, out);
	if (json_is_array(json))
		name = kinds[SHAPE_UNION].name;
	while (kind < COUNT_OF(kinds) && strcmp(kinds[kind].name, name) != 0)
		kind++;
	if (kind == COUNT_OF(kinds))
		return refer(p, name, out);

	shape = arena_array(p->arena, 1, sizeof(*shape));
	if (!shape)
		return error_memory(p->err);
	shape->kind = (enum shape_kind)kind;
	shape->type.kind = kinds[kind].means;
	TRY(parse_members(p, json, shape));
	apply_logical_type(json, shape);
	TRY(measure(shape, p->err));
	*out = shape;
	return *get_text(json, "name") ?
		       define(p, get_text(json, "name"), shape) :
		       0;
}

int shape_parse(const struct shape **out, struct span json, struct arena *arena,
		struct error *err)
{
	struct parser p = { .arena = arena, .err = err };
	json_error_t problem;
	json_t *root =
		json_loadb(json.data, json.len, JSON_ALLOW_NUL, &problem);
	int rc = root ? parse(&p, root, out) :
			error_damaged(err, "%s", problem.text);

	if (rc == 0 && ((*out)->kind != SHAPE_RECORD || !(*out)->takes_bytes))
		rc = error_damaged(err, "its root is not a record with fields");
	json_decref(root);
	map_release(&p.names);
	vector_release(&p.named);
	return error_wrap(err, rc, "Avro schema");
}

const struct shape *shape_unwrap(const struct shape *shape)
{
	const struct shape *held = NULL;

	if (shape->kind != SHAPE_UNION)
		return shape;
	for (size_t i = 0; i < shape->member_count; i++) {
		if (shape->members[i].shape->kind == SHAPE_NULL)
			continue;
		if (held)
			return shape;
		held = shape->members[i].shape;
	}
	return held ? held : shape;
}
