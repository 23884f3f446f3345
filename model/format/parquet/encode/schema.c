#include "model/format/parquet/encode/schema.h"

#include "model/base/digits.h"
#include "model/format/parquet/ids.h"
#include "model/format/parquet/logical.h"

/* How each kind is stored, as Iceberg's specification has it. */
static const struct {
	enum physical physical;
	uint32_t width;
	enum logical logical; /* 0 for none */
} storage[TYPE_VARIANT + 1] = {
	[TYPE_UNKNOWN] = { PHYSICAL_INT32, 4, LOGICAL_NULL },
	[TYPE_BOOLEAN] = { PHYSICAL_BOOLEAN },
	[TYPE_INT] = { PHYSICAL_INT32, 4 },
	[TYPE_LONG] = { PHYSICAL_INT64, 8 },
	[TYPE_FLOAT] = { PHYSICAL_FLOAT, 4 },
	[TYPE_DOUBLE] = { PHYSICAL_DOUBLE, 8 },
	[TYPE_DECIMAL] = { PHYSICAL_FIXED, 0, LOGICAL_DECIMAL },
	[TYPE_DATE] = { PHYSICAL_INT32, 4, LOGICAL_DATE },
	[TYPE_TIME] = { PHYSICAL_INT64, 8, LOGICAL_TIME },
	[TYPE_TIMESTAMP] = { PHYSICAL_INT64, 8, LOGICAL_TIMESTAMP },
	[TYPE_TIMESTAMPTZ] = { PHYSICAL_INT64, 8, LOGICAL_TIMESTAMP },
	[TYPE_STRING] = { PHYSICAL_BYTES, 0, LOGICAL_STRING },
	[TYPE_UUID] = { PHYSICAL_FIXED, 16, LOGICAL_UUID },
	[TYPE_FIXED] = { PHYSICAL_FIXED },
	[TYPE_BINARY] = { PHYSICAL_BYTES },
	[TYPE_GEOMETRY] = { PHYSICAL_BYTES },
	[TYPE_LIST] = { .logical = LOGICAL_LIST },
	[TYPE_MAP] = { .logical = LOGICAL_MAP },
};

static int add_target(struct target_schema *schema, struct target *target,
		      const struct field *field, struct arena *arena,
		      struct error *err)
{
	target->field = field;
	target->origin.name = field->name;
	target->origin.first_leaf = schema->leaf_count;
	target->child_count = field->child_count;
	target->children =
		arena_array(arena, target->child_count, sizeof(*target));
	if (!target->children)
		return error_memory(err);
	schema->element_count += target_has_items(target) ? 2 : 1;
	schema->leaf_count += target->parent && !target->child_count;
	for (size_t i = 0; i < target->child_count; i++) {
		target->children[i].parent = target;
		target->children[i].origin.parent = &target->origin;
		TRY(add_target(schema, &target->children[i],
			       &field->children[i], arena, err));
	}
	target->origin.leaf_count =
		schema->leaf_count - target->origin.first_leaf;
	return 0;
}

int target_schema_init(struct target_schema *schema, const struct field *root,
		       struct arena *arena, struct error *err)
{
	TRY(add_target(schema, &schema->root, root, arena, err));
	schema->leaves =
		arena_array(arena, schema->leaf_count, sizeof(struct target *));
	if (!schema->leaves)
		return error_memory(err);
	target_schema_settle(schema);
	return 0;
}

static struct type widened(struct type type)
{
	switch (type.kind) {
	case TYPE_INT:
		return (struct type){ TYPE_LONG };
	case TYPE_FLOAT:
		return (struct type){ TYPE_DOUBLE };
	case TYPE_DECIMAL:
		return (struct type){ TYPE_DECIMAL, type.scale,
				      DECIMAL_MAX_DIGITS };
	case TYPE_UUID:
	case TYPE_FIXED:
		return (struct type){ TYPE_BINARY };
	default:
		return type;
	}
}

static struct type stored_type(const struct target *leaf)
{
	struct type type = leaf->field->type;

	if (target_is_json(leaf))
		return (struct type){ TYPE_STRING };
	/* Such a column is refused unless it is null throughout. */
	if (type.kind == TYPE_UNSUPPORTED)
		return (struct type){ TYPE_UNKNOWN };
	if (type.kind == TYPE_FIXED && !type.length)
		return widened(type);
	return leaf->granted & CONCEDE_WIDTH ? widened(type) : type;
}

static struct leaf_type store_decimal(struct type type, struct leaf_type usual)
{
	uint32_t width = 1;

	while (digits_power(type.precision) >> (8 * width - 1))
		width++;
	if (usual.type.kind == TYPE_DECIMAL && usual.width >= width &&
	    usual.width <= sizeof(int128_t))
		return (struct leaf_type){ type, usual.physical, usual.width };
	if (width <= sizeof(int32_t))
		return (struct leaf_type){ type, PHYSICAL_INT32, 4 };
	if (width <= sizeof(int64_t))
		return (struct leaf_type){ type, PHYSICAL_INT64, 8 };
	return (struct leaf_type){ type, PHYSICAL_FIXED, width };
}

static struct leaf_type store(const struct target *leaf)
{
	struct type type = stored_type(leaf);

	if (type.kind == TYPE_DECIMAL)
		return store_decimal(type, leaf->usual);
	return (struct leaf_type){ type, storage[type.kind].physical,
				   type.kind == TYPE_FIXED ?
					   type.length :
					   storage[type.kind].width };
}

static bool settle_children(struct target_schema *schema, struct target *parent)
{
	bool in_list = target_has_items(parent), changed = false;

	for (size_t i = 0; i < parent->child_count; i++) {
		struct target *target = &parent->children[i];
		struct origin *origin = &target->origin;
		bool is_key = parent->field->type.kind == TYPE_MAP && i == 0;

		changed |= target->granted != target->demands;
		target->granted = target->demands;
		target->is_optional =
			!is_key && (!target->field->required ||
				    (target->granted & CONCEDE_NULLS));
		origin->repetition =
			(uint8_t)(parent->origin.repetition + in_list);
		origin->definition = (uint8_t)(parent->origin.definition +
					       in_list + target->is_optional);
		changed |= settle_children(schema, target);
		if (target->child_count)
			continue;
		origin->stored = store(target);
		schema->leaves[origin->first_leaf] = target;
	}
	return changed;
}

bool target_schema_settle(struct target_schema *schema)
{
	return settle_children(schema, &schema->root);
}

/* For readers that are older than logical types. */
static enum converted converted_type(struct type type)
{
	switch (type.kind) {
	case TYPE_STRING:
		return CONVERTED_UTF8;
	case TYPE_MAP:
		return CONVERTED_MAP;
	case TYPE_LIST:
		return CONVERTED_LIST;
	case TYPE_DECIMAL:
		return CONVERTED_DECIMAL;
	case TYPE_DATE:
		return CONVERTED_DATE;
	case TYPE_TIMESTAMPTZ:
		return type.scale == 6 ? CONVERTED_TIMESTAMP_MICROS :
					 CONVERTED_NONE;
	default:
		return CONVERTED_NONE;
	}
}

static void put_logical_type(struct thrift_writer *element, struct type type)
{
	enum logical logical = storage[type.kind].logical;
	struct thrift_writer choice =
		thrift_put_struct(element, ELEMENT_LOGICAL);
	struct thrift_writer member = thrift_put_struct(&choice, logical);

	if (logical == LOGICAL_DECIMAL) {
		thrift_put_i32(&member, DECIMAL_SCALE, type.scale);
		thrift_put_i32(&member, DECIMAL_PRECISION, type.precision);
	} else if (logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) {
		struct thrift_writer unit;

		thrift_put_bool(&member, TIME_IS_UTC,
				type.kind == TYPE_TIMESTAMPTZ);
		unit = thrift_put_struct(&member, TIME_UNIT);
		thrift_put_empty(&unit, type.scale / 3);
		thrift_end(&unit);
	}
	thrift_end(&member);
	thrift_end(&choice);
}

static void put_element(const struct target *target, struct buffer *out)
{
	const struct leaf_type *stored = &target->origin.stored;
	bool is_leaf = !target->child_count;
	struct type type = is_leaf ? stored->type : target->field->type;
	struct thrift_writer w = { out };

	if (is_leaf)
		thrift_put_i32(&w, ELEMENT_PHYSICAL, stored->physical);
	if (is_leaf && stored->physical == PHYSICAL_FIXED)
		thrift_put_i32(&w, ELEMENT_LENGTH, stored->width);
	thrift_put_i32(&w, ELEMENT_REPETITION,
		       target->is_optional ? OPTIONAL : REQUIRED);
	thrift_put_string(&w, ELEMENT_NAME, span_of(target->field->name));
	if (!is_leaf)
		thrift_put_i32(&w, ELEMENT_CHILD_COUNT,
			       target_has_items(target) ?
				       1 :
				       (int64_t)target->child_count);
	if (converted_type(type) != CONVERTED_NONE)
		thrift_put_i32(&w, ELEMENT_CONVERTED, converted_type(type));
	if (type.kind == TYPE_DECIMAL) {
		thrift_put_i32(&w, ELEMENT_SCALE, type.scale);
		thrift_put_i32(&w, ELEMENT_PRECISION, type.precision);
	}
	if (target->field->id != FIELD_NO_ID)
		thrift_put_i32(&w, ELEMENT_ID, target->field->id);
	if (storage[type.kind].logical)
		put_logical_type(&w, type);
	thrift_end(&w);
}

/* The name of the layer that Parquet puts between a list and its elements. */
static struct span items_name(const struct target *target)
{
	return target->field->type.kind == TYPE_MAP ? SPAN("key_value") :
						      SPAN("list");
}

static void put_children(const struct target *parent, struct buffer *out)
{
	struct thrift_writer w = { out };

	if (!parent->parent || target_has_items(parent)) {
		if (parent->parent)
			thrift_put_i32(&w, ELEMENT_REPETITION, REPEATED);
		thrift_put_string(&w, ELEMENT_NAME,
				  parent->parent ? items_name(parent) :
						   SPAN("table"));
		thrift_put_i32(&w, ELEMENT_CHILD_COUNT,
			       (int64_t)parent->child_count);
		thrift_end(&w);
	}
	for (size_t i = 0; i < parent->child_count; i++) {
		put_element(&parent->children[i], out);
		put_children(&parent->children[i], out);
	}
}

void target_schema_put(const struct target_schema *schema,
		       struct thrift_writer *w, unsigned id)
{
	thrift_put_list(w, id, WIRE_STRUCT, schema->element_count);
	put_children(&schema->root, w->out);
}

static void add_names(const struct target *target, struct buffer *out)
{
	if (!target->parent)
		return;
	add_names(target->parent, out);
	thrift_add_string(out, span_of(target->field->name));
	if (target_has_items(target))
		thrift_add_string(out, items_name(target));
}

void target_put_path(const struct target *leaf, struct thrift_writer *w,
		     unsigned id)
{
	size_t count = leaf->origin.repetition;

	for (const struct target *at = leaf; at->parent; at = at->parent)
		count++;
	thrift_put_list(w, id, WIRE_STRING, count);
	add_names(leaf, w->out);
}
