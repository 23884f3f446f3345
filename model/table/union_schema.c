#include "model/table/union_schema.h"

#include "model/base/jwrite.h"
#include "model/base/limits.h"
#include "model/base/map.h"

#define SEVERAL_OWNERS INT64_MIN

struct writer {
	const struct table_context *context;
	struct jwrite json;
	struct map ids; /* of the columns that have their place */
	struct error *err;
};

/* The columns of one struct. Starts zeroed. */
struct members {
	VECTOR(const struct field *) fields;
	struct map names;	/* that any of them has had */
	VECTOR(int64_t) owners; /* of each: a field's id, or SEVERAL_OWNERS */
};

static int put_type(struct writer *w, const char *key,
		    const struct field *field);

static void members_release(struct members *members)
{
	vector_release(&members->fields);
	map_release(&members->names);
	vector_release(&members->owners);
}

static int add_name(struct members *members, const struct field *field,
		    struct error *err)
{
	size_t index;

	TRY(map_add(&members->names, span_of(field->name), &index, err));
	if (index == members->owners.count)
		return vector_add(&members->owners, err, field->id);
	if (members->owners.items[index] != field->id)
		members->owners.items[index] = SEVERAL_OWNERS;
	return 0;
}

static int add_members(struct writer *w, struct members *members,
		       const struct schema *schema, int32_t id)
{
	const struct schema_column *column = schema_find(schema, id);
	const struct field *holder = column ? column->field : &schema->root;
	size_t index;

	if (holder->id != id || holder->type.kind != TYPE_STRUCT)
		return 0;
	for (size_t i = 0; i < holder->child_count; i++) {
		const struct field *field = &holder->children[i];
		int is_new = map_add(&w->ids,
				     (struct span){ (const char *)&field->id,
						    sizeof(field->id) },
				     &index, w->err);

		TRY(is_new);
		if (is_new)
			TRY(vector_add(&members->fields, w->err, field));
		TRY(add_name(members, field, w->err));
	}
	return 0;
}

static int put_member(struct writer *w, const struct members *members,
		      const struct field *field)
{
	SCOPED(buffer_release) struct buffer name = { 0 };

	buffer_puts(&name, field->name);
	if (members->owners
		    .items[map_find(&members->names, span_of(field->name))] ==
	    SEVERAL_OWNERS)
		buffer_printf(&name, "_%d", field->id);
	TRY(buffer_check(&name, w->err));
	jwrite_open(&w->json, NULL, '{');
	jwrite_number(&w->json, "id", field->id);
	jwrite_text(&w->json, "name", buffer_span(&name));
	TRY(put_type(w, "type", field));
	jwrite_close(&w->json, '}');
	return 0;
}

static int put_fields(struct writer *w, int32_t id)
{
	SCOPED(members_release) struct members members = { 0 };

	TRY(add_members(w, &members, w->context->current_schema, id));
	for (size_t i = w->context->schemas.count; i-- > 0;)
		TRY(add_members(w, &members, w->context->schemas.items[i], id));
	jwrite_open(&w->json, "fields", '[');
	for (size_t i = 0; i < members.fields.count; i++)
		TRY(put_member(w, &members, members.fields.items[i]));
	jwrite_close(&w->json, ']');
	return 0;
}

static int put_type(struct writer *w, const char *key,
		    const struct field *field)
{
	const enum type_kind kind = field->type.kind;

	if (kind != TYPE_STRUCT && kind != TYPE_LIST && kind != TYPE_MAP) {
		jwrite_text(&w->json, key, span_of(field_type_name(field)));
		return 0;
	}
	if (w->json.depth > LIMIT_JSON_DEPTH)
		return error_limit(w->err, "the nesting of types", LIMIT_DEPTH);
	jwrite_open(&w->json, key, '{');
	jwrite_text(&w->json, "type", span_of(type_kind_name(kind)));
	if (kind == TYPE_STRUCT)
		TRY(put_fields(w, field->id));
	for (size_t i = 0; kind != TYPE_STRUCT && i < field->child_count; i++) {
		static const char *const id_keys[] = { "element-id", "key-id",
						       "value-id" };

		jwrite_number(&w->json, id_keys[(kind == TYPE_MAP) + i],
			      field->children[i].id);
		TRY(put_type(w, field->children[i].name, &field->children[i]));
	}
	jwrite_close(&w->json, '}');
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	struct writer w = { .context = input,
			    .json = { .out = &text, .compact = true },
			    .err = err };
	struct union_schema *all = value;
	int rc = put_type(&w, NULL, &w.context->current_schema->root);

	map_release(&w.ids);
	TRY(rc);
	TRY(buffer_check(&text, err));
	TRY(schema_parse(&all->schema, span_trim(buffer_span(&text)), err));
	all->memo.bytes = all->schema->arena.bytes;
	return 0;
}

static void clear(void *value)
{
	schema_unref(((struct union_schema *)value)->schema);
}

int union_schema_get(const struct table_context *context,
		     const struct union_schema **out, struct error *err)
{
	static const struct memo_kind kind = { "union schema",
					       sizeof(struct union_schema),
					       build, clear };

	return memo_get(table_context_cache(context), &kind, context->identity,
			context, out, err);
}
