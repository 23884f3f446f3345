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
		if (json_object_get(json, "scale"))
			shape->type.scale = (unsigned)get_number(json, "scale");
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
	shape->fixed_total_bytes = shape->fixed_bytes;
	shape->takes_bytes = shape->kind == SHAPE_FIXED ?
				     shape->fixed_bytes > 0 :
				     shape->kind != SHAPE_NULL && !record;
	for (size_t i = 0; shape->kind != SHAPE_ENUM && i < shape->member_count;
	     i++) {
		const struct shape *member = shape->members[i].shape;

		shape->nodes += member->nodes;
		shape->fixed_total_bytes += member->fixed_total_bytes;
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
static int define(struct parser *p, struct span key, const struct shape *shape)
{
	size_t index;
	int fresh = map_add(&p->names, key, &index, p->err);

	if (fresh == 0)
		p->named.items[index] = shape;
	return fresh <= 0 ? fresh : vector_add(&p->named, p->err, shape);
}

/* A name counts only once its definition has ended, so no type recurs. */
static int refer(struct parser *p, const char *name, const struct shape **out)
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

static int build(struct parser *p, const json_t *json, enum shape_kind kind,
		 const struct shape **out)
{
	SCOPED(buffer_release) struct buffer key = { 0 };
	bool is_named = *get_text(json, "name") &&
			(kind == SHAPE_RECORD || kind == SHAPE_ENUM ||
			 kind == SHAPE_FIXED);
	struct shape *shape = arena_array(p->arena, 1, sizeof(*shape));
	size_t outer_space = p->space;

	if (!shape)
		return error_memory(p->err);
	*shape = (struct shape){ kind, { kinds[kind].means } };
	if (is_named)
		TRY(begin_definition(p, json, &key));
	TRY(parse_members(p, json, shape));
	apply_logical_type(json, shape);
	TRY(measure(shape, p->err));
	if (is_named)
		TRY(define(p, buffer_span(&key), shape));
	p->space = outer_space;
	*out = shape;
	return 0;
}

static int parse(struct parser *p, const json_t *json, const struct shape **out)
{
	const json_t *inner = json_object_get(json, "type");
	const char *name = json_is_string(json) ? json_string_value(json) :
						  get_text(json, "type");
	/* Standing alone, a word such as "fixed" is some type's own name. */
	enum shape_kind last = inner ? SHAPE_RECORD : SHAPE_STRING;

	if (json_is_array(json))
		return build(p, json, SHAPE_UNION, out);
	if (inner && !json_is_string(inner))
		return parse(p, inner, out);
	for (enum shape_kind kind = SHAPE_NULL; kind <= last; kind++)
		if (!strcmp(kinds[kind].name, name))
			return build(p, json, kind, out);
	return refer(p, name, out);
}

static int parse_root(struct parser *p, const json_t *json,
		      const struct shape **out)
{
	TRY(map_add(&p->spaces, SPAN(""), &p->space, p->err));
	TRY(parse(p, json, out));
	if ((*out)->kind != SHAPE_RECORD || !(*out)->takes_bytes)
		return error_damaged(p->err,
				     "its root is not a record with fields");
	return 0;
}

int shape_parse(const struct shape **out, struct span json, struct arena *arena,
		struct error *err)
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
	if (!held && shape->member_count)
		return shape->members[0].shape; /* it is always null */
	return held ? held : shape;
}
