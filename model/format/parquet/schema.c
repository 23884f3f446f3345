/*
 * Two steps: the footer's flat list becomes a tree of nodes with their levels,
 * and then the layers that Parquet wraps around lists and maps are taken off.
 */
#include "model/format/parquet/schema.h"

#include "model/base/buffer.h"
#include "model/base/limits.h"
#include "model/format/parquet/ids.h"
#include "model/format/parquet/logical.h"

/* A list or a map takes two nodes. Levels thus fit a byte. */
#define MAX_NODE_DEPTH (2 * LIMIT_DEPTH)
#define MAX_NODES (2 * LIMIT_COLUMNS)

struct node {
	struct origin origin;
	int32_t id;
	enum repetition repetition;
	struct type type; /* for a group, what it is annotated as */
	struct node *children;
	size_t child_count;
};

struct parser {
	struct cursor in;
	size_t unclaimed; /* elements that no group has counted as its own */
	struct file_schema *schema;
	struct arena *arena;
};

static int parse_node(struct parser *p, struct node *node,
		      const struct origin *parent, unsigned depth,
		      struct error *err);
static int describe(struct field *field, const struct node *node,
		    struct arena *arena, unsigned depth, struct error *err);

static void put_path(struct buffer *out, const struct origin *origin)
{
	if (origin->parent && origin->parent->parent) {
		put_path(out, origin->parent);
		buffer_putc(out, '.');
	}
	buffer_puts(out, origin->name);
}

int origin_blame(const struct origin *origin, int code, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	if (code >= 0)
		return code;
	put_path(&path, origin);
	return error_wrap(err, code, "column '%s'", buffer_text(&path));
}

static int set_levels(struct node *node, const struct thrift *element,
		      struct error *err)
{
	int64_t repetition = thrift_number(element, ELEMENT_REPETITION, -1);
	struct origin *origin = &node->origin;

	if (repetition < REQUIRED || repetition > REPEATED)
		return error_damaged(err, "its repetition is not valid");
	node->repetition = (enum repetition)repetition;
	origin->repetition = origin->parent->repetition;
	origin->definition = origin->parent->definition;
	origin->slot_definition = origin->parent->slot_definition;
	if (repetition != REQUIRED)
		origin->definition++;
	if (repetition == REPEATED) {
		origin->repetition++;
		origin->slot_definition = origin->definition;
	}
	return 0;
}

/* Reads all that one element says of itself. */
static int parse_element(struct parser *p, struct node *node, struct error *err)
{
	struct origin *origin = &node->origin;
	struct thrift element;
	int64_t id, children;

	thrift_read(&p->in, &element);
	id = thrift_number(&element, ELEMENT_ID, FIELD_NO_ID);
	children = thrift_number(&element, ELEMENT_CHILD_COUNT, 0);
	node->id = id >= 0 && id <= INT32_MAX ? (int32_t)id : FIELD_NO_ID;
	origin->name =
		arena_copy(p->arena, thrift_string(&element, ELEMENT_NAME));
	if (!origin->name)
		return error_memory(err);
	if (origin->parent)
		TRY(origin_blame(origin, set_levels(node, &element, err), err));
	if (origin->parent && !children &&
	    thrift_has(&element, ELEMENT_PHYSICAL)) {
		int rc = logical_leaf_type(&element, &origin->stored, err);

		node->type = origin->stored.type;
		p->schema->leaves[p->schema->leaf_count++] = origin;
		return origin_blame(origin, rc, err);
	}
	if ((uint64_t)children > p->unclaimed)
		return error_damaged(err, "the schema is cut short");
	node->type.kind =
		origin->parent ? logical_group_kind(&element) : TYPE_STRUCT;
	node->child_count = (size_t)children;
	p->unclaimed -= node->child_count;
	return 0;
}

static int parse_node(struct parser *p, struct node *node,
		      const struct origin *parent, unsigned depth,
		      struct error *err)
{
	if (depth > MAX_NODE_DEPTH)
		return error_limit(err, "the schema's nesting", LIMIT_DEPTH);
	node->origin.parent = parent;
	node->origin.first_leaf = p->schema->leaf_count;
	TRY(parse_element(p, node, err));
	node->children =
		arena_array(p->arena, node->child_count, sizeof(*node));
	if (!node->children)
		return error_memory(err);
	for (size_t i = 0; i < node->child_count; i++)
		TRY(parse_node(p, &node->children[i], &node->origin, depth + 1,
			       err));
	node->origin.leaf_count =
		p->schema->leaf_count - node->origin.first_leaf;
	return 0;
}

static int add_children(struct field *field, size_t count, struct arena *arena,
			struct error *err)
{
	field->children = arena_array(arena, count, sizeof(*field));
	field->child_count = count;
	return field->children ? 0 : error_memory(err);
}

static int describe_element(struct field *list, const struct node *element,
			    struct arena *arena, unsigned depth,
			    struct error *err)
{
	TRY(add_children(list, 1, arena, err));
	TRY(describe(list->children, element, arena, depth + 1, err));
	list->children->name = "element";
	return 0;
}

/* A repeated node that no annotated group encloses is a list by itself. */
static int describe_member(struct field *field, const struct node *node,
			   struct arena *arena, unsigned depth,
			   struct error *err)
{
	struct origin *list;

	if (node->repetition != REPEATED)
		return describe(field, node, arena, depth, err);
	list = arena_array(arena, 1, sizeof(*list));
	if (!list)
		return error_memory(err);
	*list = node->origin;
	list->repetition = list->parent->repetition;
	list->definition = list->parent->definition;
	list->slot_definition = list->parent->slot_definition;
	*field = (struct field){ node->id,
				 list->name,
				 { TYPE_LIST },
				 .required = true,
				 .origin = list };
	TRY(describe_element(field, node, arena, depth, err));
	field->children->id = FIELD_NO_ID;
	return 0;
}

/* Older writers left out the layer between a list and its elements. */
static const struct node *find_element(const struct node *list)
{
	const struct node *repeated = list->children;
	struct span name = span_of(repeated->origin.name);

	if (repeated->child_count != 1 ||
	    repeated->children->repetition == REPEATED ||
	    span_is(name, "array") ||
	    (span_skip(&name, span_of(list->origin.name)) &&
	     span_is(name, "_tuple")))
		return repeated;
	return repeated->children;
}

static int describe_map(struct field *map, const struct node *pair,
			struct arena *arena, unsigned depth, struct error *err)
{
	TRY(add_children(map, 2, arena, err));
	/* The values may be left out, and are then null. */
	map->children[1] = (struct field){ FIELD_NO_ID, .origin = map->origin };
	for (size_t i = 0; i < pair->child_count; i++)
		TRY(describe_member(&map->children[i], &pair->children[i],
				    arena, depth + 1, err));
	map->children[0].name = "key";
	map->children[1].name = "value";
	return 0;
}

static bool is_well_formed(const struct node *node)
{
	const struct node *inner = node->children;

	if (node->type.kind != TYPE_LIST && node->type.kind != TYPE_MAP)
		return true;
	return node->child_count == 1 && inner->repetition == REPEATED &&
	       (node->type.kind == TYPE_LIST || inner->child_count == 1 ||
		inner->child_count == 2);
}

static int describe_unsupported(struct field *field,
				const struct leaf_type *stored,
				struct arena *arena, struct error *err)
{
	static const char *const names[PHYSICAL_STRANGE] = {
		"BOOLEAN", "INT32",  "INT64",	   "INT96",
		"FLOAT",   "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY",
	};

	if (stored->physical == PHYSICAL_STRANGE)
		return field_set_unsupported(field, arena, err,
					     "of a later Parquet version");
	return field_set_unsupported(field, arena, err, "%s (%s)",
				     names[stored->physical],
				     stored->annotation);
}

/* Describes one occurrence of the node, even if it is repeated. */
static int describe(struct field *field, const struct node *node,
		    struct arena *arena, unsigned depth, struct error *err)
{
	if (depth > LIMIT_DEPTH)
		return error_limit(err, "the schema's nesting", LIMIT_DEPTH);
	*field = (struct field){ node->id, node->origin.name, node->type,
				 .required = node->repetition != OPTIONAL,
				 .origin = &node->origin };
	if (node->type.kind == TYPE_UNSUPPORTED)
		return describe_unsupported(field, &node->origin.stored, arena,
					    err);
	if (!is_well_formed(node))
		return origin_blame(
			&node->origin,
			error_damaged(err, "it is no valid %s",
				      type_kind_name(node->type.kind)),
			err);
	if (node->type.kind == TYPE_LIST)
		return describe_element(field, find_element(node), arena, depth,
					err);
	if (node->type.kind == TYPE_MAP)
		return describe_map(field, node->children, arena, depth, err);
	TRY(add_children(field, node->child_count, arena, err));
	for (size_t i = 0; i < node->child_count; i++)
		TRY(describe_member(&field->children[i], &node->children[i],
				    arena, depth + 1, err));
	return 0;
}

int file_schema_parse(struct file_schema *out, struct cursor elements,
		      size_t count, struct arena *arena, struct error *err)
{
	struct parser p = { elements, count - 1, out, arena };
	struct node *root;

	if (!count)
		return error_damaged(err, "the footer has no schema");
	if (count > MAX_NODES)
		return error_limit(err, "the number of columns", LIMIT_COLUMNS);
	root = arena_array(arena, 1, sizeof(*root));
	out->leaves = arena_array(arena, count, sizeof(*out->leaves));
	out->leaf_count = 0;
	if (!root || !out->leaves)
		return error_memory(err);
	TRY(parse_node(&p, root, NULL, 0, err));
	if (p.unclaimed)
		return error_damaged(
			err, "the schema has elements outside its root");
	return describe(&out->root, root, arena, 0, err);
}
