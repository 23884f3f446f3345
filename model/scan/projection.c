#include "model/scan/projection.h"

#include "model/scan/column_names.h"
#include "model/scan/constant.h"

struct builder {
	const struct table_context *context;
	const struct manifest_entry *entry;
	struct arena *arena;
	struct error *err;
};

static int bind(struct builder *b, struct projection *node,
		const struct field *source, const struct field *mapping);

static bool has_ids(const struct field *field)
{
	for (size_t i = 0; i < field->child_count; i++)
		if (field->children[i].id != FIELD_NO_ID)
			return true;
	return false;
}

static bool is_integer(struct type type)
{
	return type.kind == TYPE_INT || type.kind == TYPE_LONG;
}

/* Narrowing counts too, since a diff can read under an older schema. */
static bool can_read(struct type held, struct type wanted)
{
	switch (wanted.kind) {
	case TYPE_INT:
	case TYPE_LONG:
		return is_integer(held);
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		return type_held_as(held) == HELD_REAL;
	case TYPE_DATE:
	case TYPE_TIMESTAMP:
	case TYPE_TIMESTAMPTZ:
		return held.kind == TYPE_DATE ||
		       (type_is_timestamp(held) &&
			(held.scale || wanted.kind != TYPE_DATE)) ||
		       held.kind == (wanted.kind == TYPE_DATE ? TYPE_INT :
								TYPE_LONG);
	case TYPE_TIME:
		return held.kind == TYPE_TIME || held.kind == TYPE_LONG;
	case TYPE_STRING:
		return type_held_as(held) == HELD_BYTES &&
		       held.kind != TYPE_UUID;
	case TYPE_VARIANT:
		return held.kind == TYPE_VARIANT || held.kind == TYPE_STRUCT;
	case TYPE_UNSUPPORTED:
		return false;
	default:
		return type_held_as(wanted) == HELD_BYTES ?
			       type_held_as(held) == HELD_BYTES :
			       held.kind == wanted.kind;
	}
}

static int add_children(struct builder *b, struct projection *node,
			const struct field *shape)
{
	node->children = arena_array(b->arena, shape->child_count,
				     sizeof(*node->children));
	if (!node->children)
		return error_memory(b->err);
	node->child_count = shape->child_count;
	for (size_t i = 0; i < shape->child_count; i++)
		node->children[i].field = &shape->children[i];
	return 0;
}

/* Gives 1 if the entry's identity partition supplies the column. */
static int bind_partition(struct builder *b, struct projection *node)
{
	const struct partition *partition = b->entry->partition;
	const struct partition_type *type =
		table_context_spec(b->context, partition->spec_id);

	for (size_t i = 0; type && b->entry->content == CONTENT_DATA &&
			   i < type->spec->field_count;
	     i++) {
		const struct spec_field *field = &type->spec->fields[i];
		const struct partition_value *value = &partition->values[i];

		if (field->transform != TRANSFORM_IDENTITY ||
		    field->source_id != node->field->id)
			continue;
		node->constant = value->value;
		if (!value->value.is_null &&
		    (!can_read(value->type, node->field->type) ||
		     (type_held_as(value->type) <= HELD_WIDE &&
		      !value_convert(value->type, node->field->type,
				     &node->constant.integer))))
			return error_damaged(b->err,
					     "the partition value of '%s' does "
					     "not fit its type",
					     node->field->name);
		return 1;
	}
	return 0;
}

/* Notes a required member that nothing gives a value. */
static void check_member(struct projection *node,
			 const struct projection *member)
{
	if (member->field->required && !member->source &&
	    member->constant.is_null &&
	    member->field->type.kind != TYPE_UNKNOWN)
		node->lacks = member->field;
}

/* For a column that the file lacks. Gives 1 if the partition has a say. */
static int bind_absent(struct builder *b, struct projection *node,
		       struct span json)
{
	int rc = bind_partition(b, node), partitioned = 0;

	if (rc)
		return rc < 0 ? rc : !node->constant.is_null;
	rc = constant_parse(node->field, json, b->arena, &node->constant,
			    b->err);
	TRY(error_wrap(b->err, rc, "the default of '%s'", node->field->name));
	if (node->field->type.kind != TYPE_STRUCT)
		return 0;
	TRY(add_children(b, node, node->field));
	for (size_t i = 0; i < node->child_count; i++) {
		rc = bind_absent(
			b, &node->children[i],
			constant_member(json, node->children[i].field));
		TRY(rc);
		partitioned |= rc;
		check_member(node, &node->children[i]);
	}
	node->constant.is_null &= !partitioned;
	return partitioned;
}

/* Columns are nearly always in order, so the search starts at `guess`. */
static const struct field *find_by_id(const struct field *source, int32_t id,
				      size_t guess)
{
	for (size_t i = 0; i < source->child_count; i++) {
		const struct field *child =
			&source->children[(guess + i) % source->child_count];

		if (child->id == id)
			return child;
	}
	return NULL;
}

static bool has_no_match(const struct field *source, const int32_t *ids)
{
	for (size_t i = 0; i < source->child_count; i++)
		if (ids[i] != FIELD_NO_ID)
			return false;
	return source->child_count > 0;
}

static int name_by_schema(struct builder *b, const struct projection *node,
			  int32_t *ids)
{
	if (b->context->mapping_problem)
		return error_damaged(b->err, "it has no field ids, and %s",
				     b->context->mapping_problem);
	return column_names_resolve(ids, node->source, node->field->id,
				    b->context, b->entry, b->err);
}

/* Gives the id that each member of the file's struct has by its name. */
static int name_members(struct builder *b, const struct projection *node,
			const struct field *mapping, int32_t *ids)
{
	const struct table_context *context = b->context;
	const struct field *source = node->source;

	/* The table knows nothing of a position delete file's columns. */
	if (b->entry->content == CONTENT_POSITION_DELETES)
		mapping = node->field;
	else if (!context->mapping && !has_ids(source))
		return name_by_schema(b, node, ids);
	for (size_t i = 0; i < source->child_count; i++) {
		const struct field *child = &source->children[i];
		const struct field *mapped =
			mapping && child->id == FIELD_NO_ID ?
				field_child(mapping, child->name) :
				NULL;

		ids[i] = mapped ? mapped->id : FIELD_NO_ID;
	}
	return 0;
}

static const struct field *find_by_name(const struct builder *b,
					const struct field *source,
					const int32_t *ids,
					const struct field *wanted)
{
	for (size_t i = 0; i < source->child_count; i++)
		if (ids[i] == wanted->id)
			return &source->children[i];
	/* An equality column that no schema has keeps its delete file's name.
	 */
	return has_ids(source) || table_context_column(b->context, wanted->id) ?
		       NULL :
		       field_child(source, wanted->name);
}

static int bind_member(struct builder *b, const struct projection *node,
		       size_t index, const struct field *mapping,
		       const int32_t *ids)
{
	struct projection *child = &node->children[index];
	const struct field *source =
		find_by_id(node->source, child->field->id, index);
	int partitioned = source ? 0 : bind_partition(b, child);

	if (partitioned)
		return partitioned;
	if (!source)
		source = find_by_name(b, node->source, ids, child->field);
	if (!source)
		return bind_absent(b, child, child->field->initial_default);
	return bind(b, child, source,
		    mapping ? field_child(mapping, source->name) : NULL);
}

static int bind_members(struct builder *b, struct projection *node,
			const struct field *mapping)
{
	const struct field *source = node->source;
	int32_t *ids = arena_array(b->arena, source->child_count, sizeof(*ids));
	bool has_source = false;

	if (!ids)
		return error_memory(b->err);
	TRY(name_members(b, node, mapping, ids));
	for (size_t i = 0; i < node->child_count; i++) {
		TRY(bind_member(b, node, i, mapping, ids));
		check_member(node, &node->children[i]);
		has_source |= node->children[i].source != NULL;
	}
	if (!has_source && !has_ids(source) && has_no_match(source, ids) &&
	    b->entry->content == CONTENT_DATA)
		return error_damaged(
			b->err,
			"it has no field ids, and none of its columns, such as "
			"'%s', is named in the table's %s",
			source->children[0].name,
			b->context->mapping ? "name mapping" : "schema");
	return 0;
}

/* Reads a variant's parts as the file has them. */
static int bind_as_held(struct builder *b, struct projection *node)
{
	TRY(add_children(b, node, node->source));
	for (size_t i = 0; i < node->child_count; i++) {
		struct projection *child = &node->children[i];

		child->constant = VALUE_NULL;
		if (child->field->type.kind == TYPE_UNSUPPORTED)
			return error_set(b->err, -ENOTSUP,
					 "a variant is shredded as %s",
					 field_type_name(child->field));
		if (child->field->type.kind == TYPE_UNKNOWN)
			continue;
		child->source = child->field;
		TRY(bind_as_held(b, child));
	}
	return 0;
}

static int bind(struct builder *b, struct projection *node,
		const struct field *source, const struct field *mapping)
{
	const struct field *wanted = node->field;

	node->constant = VALUE_NULL;
	if (wanted->type.kind == TYPE_UNKNOWN ||
	    source->type.kind == TYPE_UNKNOWN)
		return bind_absent(b, node, SPAN(""));
	if (!can_read(source->type, wanted->type))
		return error_set(
			b->err, -ENOTSUP,
			"the column '%s' holds %s, which cannot be read as %s",
			wanted->name, field_type_name(source),
			field_type_name(wanted));
	node->source = source;
	if (wanted->type.kind == TYPE_VARIANT)
		return bind_as_held(b, node);
	TRY(add_children(b, node, wanted));
	if (wanted->type.kind == TYPE_STRUCT)
		return bind_members(b, node, mapping);
	/* Elements, keys and values need no id: each has only one place. */
	for (size_t i = 0; i < node->child_count; i++) {
		node->children[i].constant = VALUE_NULL;
		if (i < source->child_count)
			TRY(bind(b, &node->children[i], &source->children[i],
				 mapping ?
					 field_child(mapping,
						     wanted->children[i].name) :
					 NULL));
	}
	return 0;
}

int projection_build(struct projection *out, const struct field *wanted,
		     const struct field *held,
		     const struct table_context *context,
		     const struct manifest_entry *entry, struct arena *arena,
		     struct error *err)
{
	struct builder b = { context, entry, arena, err };

	*out = (struct projection){ .field = wanted };
	return bind(&b, out, held, context->mapping);
}
