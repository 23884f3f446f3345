#include "model/table/schema.h"

#include "model/base/limits.h"
#include "model/base/refcount.h"
#include "model/table/json_fields.h"

struct parser {
	struct schema *schema;
	struct buffer path; /* of the field in hand */
	int depth;
	struct error *err;
};

static int parse_type(struct parser *p, struct field *field, struct span json);

static int add_children(struct parser *p, struct field *field, size_t count)
{
	if (count > LIMIT_COLUMNS - p->schema->columns.count)
		return error_limit(p->err, "the number of columns",
				   LIMIT_COLUMNS);
	field->children =
		arena_array(&p->schema->arena, count, sizeof(*field->children));
	field->child_count = count;
	return field->children ? 0 : error_memory(p->err);
}

/* Finishes a field that has its name. */
static int parse_child(struct parser *p, const struct field *parent,
		       struct field *field, struct span id, struct span type)
{
	struct schema_column column = { .field = field, .parent = parent };
	size_t parent_len = p->path.len;

	if (!json_fields_id(id, &field->id))
		return error_damaged(p->err, "the field '%s' has no valid id",
				     field->name);
	if (p->schema->columns.count >= LIMIT_COLUMNS)
		return error_limit(p->err, "the number of columns",
				   LIMIT_COLUMNS);
	buffer_puts(&p->path, p->depth ? "." : "");
	/* Cut, or a long name would be repeated for every descendant. */
	buffer_append(&p->path, field->name,
		      strnlen(field->name, p->path.len < KIB ? KIB : 0));
	column.path = p->path.failed ? NULL :
				       arena_copy(&p->schema->arena,
						  buffer_span(&p->path));
	if (!column.path)
		return error_memory(p->err);
	TRY(vector_add(&p->schema->columns, p->err, column));
	if (++p->depth > LIMIT_DEPTH)
		return error_limit(p->err, "the nesting of types", LIMIT_DEPTH);
	TRY(parse_type(p, field, type));
	p->depth--;
	p->path.len = parent_len;
	return 0;
}

static int parse_field(struct parser *p, const struct field *parent,
		       struct field *field, struct span json)
{
	struct span id, name, required, type, doc;
	const struct jscan_field keys[] = {
		{ SPAN("id"), &id },
		{ SPAN("name"), &name },
		{ SPAN("required"), &required },
		{ SPAN("type"), &type },
		{ SPAN("doc"), &doc },
		{ SPAN("initial-default"), &field->initial_default },
	};

	jscan_object(json.data, json.data + json.len, keys, COUNT_OF(keys));
	field->required = span_is(required, "true");
	TRY(json_fields_name(name, "a field's name", &p->schema->arena,
			     &field->name, p->err));
	if (doc.len)
		TRY(json_fields_text(doc, &p->schema->arena, &field->doc,
				     p->err));
	return parse_child(p, parent, field, id, type);
}

static int parse_struct(struct parser *p, struct field *field, struct span json)
{
	struct span fields = jscan_elements(jscan_get(json, "fields")), item;

	if (!fields.len)
		return error_damaged(p->err, "a struct has no list of fields");
	field->type.kind = TYPE_STRUCT;
	TRY(add_children(p, field, json_fields_count(fields)));
	for (size_t i = 0; jscan_next_element(&fields, &item); i++)
		TRY(parse_field(p, field, &field->children[i], item));
	return 0;
}

static int parse_collection(struct parser *p, struct field *field,
			    struct span json)
{
	static const struct {
		const char *name, *id, *required;
	} parts[] = {
		{ "element", "element-id", "element-required" },
		{ "key", "key-id", NULL },
		{ "value", "value-id", "value-required" },
	};
	size_t first = field->type.kind == TYPE_MAP;

	TRY(add_children(p, field, first + 1));
	for (size_t i = first; i <= 2 * first; i++) {
		struct field *child = &field->children[i - first];

		child->name = parts[i].name;
		child->required =
			!parts[i].required ||
			span_is(jscan_get(json, parts[i].required), "true");
		TRY(parse_child(p, field, child, jscan_get(json, parts[i].id),
				jscan_get(json, child->name)));
	}
	return 0;
}

static int parse_type(struct parser *p, struct field *field, struct span json)
{
	struct span kind;

	if (jscan_is_string(json)) {
		TRY(json_fields_text(json, &p->schema->arena, &field->type_name,
				     p->err));
		/* The rest of the table stays readable around a newer type. */
		if (!type_parse(span_of(field->type_name), &field->type))
			field->type = (struct type){ TYPE_UNSUPPORTED };
		return 0;
	}
	kind = jscan_get(json, "type");
	if (span_is(kind, "\"struct\""))
		return parse_struct(p, field, json);
	if (span_is(kind, "\"list\""))
		field->type.kind = TYPE_LIST;
	else if (span_is(kind, "\"map\""))
		field->type.kind = TYPE_MAP;
	else
		return error_damaged(p->err, "the field '%s' has no valid type",
				     field->name);
	return parse_collection(p, field, json);
}

static int compare_columns(const void *a, const void *b)
{
	const struct schema_column *x = a, *y = b;

	return COMPARE(x->field->id, y->field->id);
}

static int parse_schema(struct parser *p, struct span json)
{
	struct schema *schema = p->schema;
	struct span id = jscan_get(json, "schema-id");

	schema->json =
		(struct span){ arena_copy(&schema->arena, json), json.len };
	if (!schema->json.data)
		return error_memory(p->err);
	if (id.len && !json_fields_id(id, &schema->id))
		return error_damaged(p->err, "schema-id is invalid");
	schema->identity = digest_of(json);
	schema->root = (struct field){ .id = FIELD_NO_ID,
				       .name = "",
				       .required = true };
	TRY(parse_struct(p, &schema->root, schema->json));
	vector_sort(&schema->columns, compare_columns);
	for (size_t i = 1; i < schema->columns.count; i++)
		if (!compare_columns(&schema->columns.items[i - 1],
				     &schema->columns.items[i]))
			return error_damaged(
				p->err, "two fields have the id %d",
				schema->columns.items[i].field->id);
	return 0;
}

int schema_parse(struct schema **out, struct span json, struct error *err)
{
	struct parser p = { .schema = calloc(1, sizeof(*p.schema)),
			    .err = err };
	int rc;

	if (!p.schema)
		return error_memory(err);
	p.schema->refs = 1;
	rc = parse_schema(&p, json);
	buffer_release(&p.path);
	if (rc < 0) {
		schema_unref(p.schema);
		return error_wrap(err, rc, "schema");
	}
	*out = p.schema;
	return 0;
}

const struct schema_column *schema_find(const struct schema *schema,
					int64_t field_id)
{
	const struct field wanted = { .id = (int32_t)field_id };
	const struct schema_column key = { &wanted };

	if (wanted.id != field_id || !schema->columns.count)
		return NULL;
	return bsearch(&key, schema->columns.items, schema->columns.count,
		       sizeof(key), compare_columns);
}

struct span schema_identifier_ids(const struct schema *schema)
{
	return jscan_elements(jscan_get(schema->json, "identifier-field-ids"));
}

struct schema *schema_ref(struct schema *schema)
{
	refcount_take(&schema->refs);
	return schema;
}

void schema_unref(struct schema *schema)
{
	if (!schema || !refcount_drop(&schema->refs))
		return;
	vector_release(&schema->columns);
	arena_release(&schema->arena);
	free(schema);
}
