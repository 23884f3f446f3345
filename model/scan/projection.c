#include "model/scan/projection.h"

#include "model/scan/constant.h"

struct builder {
	const struct table_context *context;
	const struct manifest_entry *entry;
	bool by_name; /* neither the file nor a mapping gives any id */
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
			const struct field *schema)
{
	node->children = arena_array(b->arena, schema->child_count,
				     sizeof(*node->children));
	if (!node->children)
		return error_memory(b->err);
	node->child_count = schema->child_count;
	for (size_t i = 0; i < schema->child_count; i++)
		node->children[i].field = &schema->children[i];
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

/* Whether a schema before the one at `index` gave the name to another field. */
static bool was_taken(const struct table_context *context, size_t index,
		      const struct schema_column *column)
{
	while (index--) {
		const struct schema *older = context->schemas.items[index];
		const struct schema_column *parent =
			schema_find(older, column->parent->id);
		const struct field *holder =
			parent ? parent->field : &older->root;
		const struct field *namesake =
			holder->id == column->parent->id ?
				field_child(holder, column->field->name) :
				NULL;

		if (namesake && namesake->id != column->field->id)
			return true;
	}
	return false;
}

static const struct field *find_by_name(struct builder *b,
					const struct field *source,
					const struct field *mapping,
					const struct field *wanted)
{
	const struct field *found;
	bool known = false;

	for (size_t i = 0; mapping && i < mapping->child_count; i++) {
		found = mapping->children[i].id == wanted->id ?
				field_child(source, mapping->children[i].name) :
				NULL;
		if (found && found->id == FIELD_NO_ID)
			return found;
	}
	if (!b->by_name)
		return NULL;
	/* Such a file predates any rename, so try the oldest name first. */
	for (size_t i = 0; i < b->context->schemas.count; i++) {
		const struct schema_column *column =
			schema_find(b->context->schemas.items[i], wanted->id);

		known |= column != NULL;
		found = column && !was_taken(b->context, i, column) ?
				field_child(source, column->field->name) :
				NULL;
		if (found)
			return found;
	}
	return known ? NULL : field_child(source, wanted->name);
}

static int bind_members(struct builder *b, struct projection *node,
			const struct field *mapping)
{
	for (size_t i = 0; i < node->child_count; i++) {
		struct projection *child = &node->children[i];
		const struct field *source =
			find_by_id(node->source, child->field->id, i);
		int partitioned = source ? 0 : bind_partition(b, child);

		TRY(partitioned);
		if (partitioned)
			continue;
		if (!source)
			source = find_by_name(b, node->source, mapping,
					      child->field);
		if (source)
			TRY(bind(b, child, source,
				 mapping ? field_child(mapping, source->name) :
					   NULL));
		else
			TRY(bind_absent(b, child,
					child->field->initial_default));
	}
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
	/* A name mapping knows nothing of a position delete file's columns. */
	bool is_mapped = entry->content != CONTENT_POSITION_DELETES;
	const struct field *mapping = is_mapped ? context->mapping : NULL;
	struct builder b = { context, entry, !mapping && !has_ids(held), arena,
			     err };

	if (b.by_name && is_mapped && context->mapping_problem)
		return error_damaged(err, "it has no field ids, and %s",
				     context->mapping_problem);
	*out = (struct projection){ .field = wanted };
	return bind(&b, out, held, mapping);
}
