#include "model/table/table_context.h"

#include "model/base/refcount.h"
#include "model/io/location.h"
#include "model/table/history.h"
#include "model/table/json_fields.h"
#include "model/table/name_mapping.h"

static int add_schema(struct table_context *context, struct span json,
		      const struct table_context *previous, struct error *err)
{
	struct digest identity = digest_of(json);
	struct schema **slot;

	TRY(vector_add(&context->schemas, err, NULL));
	slot = &context->schemas.items[context->schemas.count - 1];
	for (size_t i = 0; previous && i < previous->schemas.count; i++) {
		if (digest_equal(previous->schemas.items[i]->identity,
				 identity)) {
			*slot = schema_ref(previous->schemas.items[i]);
			return 0;
		}
	}
	return schema_parse(slot, json, err);
}

static int compare_schemas(const void *a, const void *b)
{
	const struct schema *const *x = a, *const *y = b;

	return COMPARE((*x)->id, (*y)->id);
}

static int load_schemas(struct table_context *context,
			const struct table_context_input *input,
			const struct table_context *previous, struct error *err)
{
	struct span rest = jscan_elements(input->schemas), item;
	int64_t current = jscan_int64_or(input->current_schema_id, UNKNOWN);

	while (jscan_next_element(&rest, &item))
		TRY(add_schema(context, item, previous, err));
	if (!context->schemas.count && input->schema.len)
		TRY(add_schema(context, input->schema, previous, err));
	vector_sort(&context->schemas, compare_schemas);
	for (size_t i = 1; i < context->schemas.count; i++)
		if (context->schemas.items[i - 1]->id ==
		    context->schemas.items[i]->id)
			return error_damaged(err, "two schemas have the id %d",
					     context->schemas.items[i]->id);
	if (current == UNKNOWN)
		current = jscan_int64_or(jscan_get(input->schema, "schema-id"),
					 context->schemas.count == 1 ?
						 context->schemas.items[0]->id :
						 UNKNOWN);
	context->current_schema = table_context_schema(context, current);
	return context->current_schema ?
		       0 :
		       error_damaged(err, "the current schema is missing");
}

static int add_spec(struct table_context *context, struct span json,
		    const struct table_context *previous, struct error *err)
{
	struct partition_type *slot;
	struct type *types;

	TRY(vector_add(&context->specs, err, (struct partition_type){ 0 }));
	slot = &context->specs.items[context->specs.count - 1];
	for (size_t i = 0; previous && !slot->spec && i < previous->specs.count;
	     i++)
		if (span_equal(previous->specs.items[i].spec->json, json))
			slot->spec = spec_ref(previous->specs.items[i].spec);
	if (!slot->spec)
		TRY(spec_parse(&slot->spec, json, err));
	if (table_context_spec(context, slot->spec->id) != slot)
		return error_damaged(err, "two partition specs have the id %d",
				     slot->spec->id);

	slot->types = types = arena_array(
		&context->arena, slot->spec->field_count, sizeof(*types));
	if (!types)
		return error_memory(err);
	slot->identity = digest_of(json);
	for (size_t i = 0; i < slot->spec->field_count; i++) {
		const struct spec_field *field = &slot->spec->fields[i];
		const struct schema_column *source =
			table_context_column(context, field->source_id);

		types[i] = partition_field_type(field->transform,
						source ? source->field : NULL);
		digest_add_number(&slot->identity,
				  types[i].kind * 64 + types[i].scale);
		context->partition_spelling += types[i].kind == TYPE_DOUBLE ||
					       types[i].kind == TYPE_TIMESTAMP;
	}
	return 0;
}

static int load_specs(struct table_context *context,
		      const struct table_context_input *input,
		      const struct table_context *previous, struct error *err)
{
	struct span rest = jscan_elements(input->specs), item;

	while (jscan_next_element(&rest, &item))
		TRY(add_spec(context, item, previous, err));
	if (!context->specs.count)
		TRY(add_spec(context,
			     input->spec.len ? input->spec : SPAN("[]"),
			     previous, err));
	if (!json_fields_id(input->default_spec_id, &context->default_spec_id))
		context->default_spec_id = context->specs.items[0].spec->id;
	return 0;
}

/* A broken mapping fails only the files that need it. */
static int load_mapping(struct table_context *context, const char *json,
			struct error *err)
{
	struct field *root = arena_array(&context->arena, 1, sizeof(*root));
	int rc = root ? name_mapping_parse(root, json, &context->arena, err) :
			error_memory(err);

	context->mapping_identity = digest_of(span_of(json));
	if (rc == 0)
		context->mapping = root;
	if (rc != -EBADMSG)
		return rc;
	context->mapping_problem =
		arena_copy(&context->arena, span_of(err->message));
	return context->mapping_problem ? 0 : error_memory(err);
}

/* Without a mapping, names count as they stood when a file was added. */
static void identify_names(struct table_context *context)
{
	for (size_t i = 0; i < context->schemas.count; i++)
		digest_add(&context->mapping_identity,
			   context->schemas.items[i]->identity);
	digest_add_number(&context->mapping_identity,
			  history_era(context->history));
}

static struct digest identify(const struct table_context *context)
{
	struct digest identity = context->incarnation;

	digest_add_number(&identity, context->format_version * 2 +
					     context->has_unsigned_ids);
	digest_add_text(&identity, context->locator.recorded_root);
	digest_add_text(&identity, context->locator.root);
	digest_add_text(&identity, context->locator.other_root);
	for (size_t i = 0; i < context->schemas.count; i++)
		digest_add(&identity, context->schemas.items[i]->identity);
	digest_add_number(&identity, context->current_schema->id);
	for (size_t i = 0; i < context->specs.count; i++)
		digest_add(&identity, context->specs.items[i].identity);
	digest_add_number(&identity, context->default_spec_id);
	digest_add(&identity, context->mapping_identity);
	return identity;
}

int table_context_load(struct table_context **out,
		       const struct table_context_input *input,
		       struct table_context *previous, struct error *err)
{
	SCOPED(buffer_release) struct buffer root = { 0 };
	SCOPED(table_context_release)
	struct table_context *context = calloc(1, sizeof(*context));

	if (!context)
		return error_memory(err);
	context->refs = 1;
	context->incarnation = input->incarnation;
	context->format_version = input->format_version;
	context->io = input->origin->io;
	storage_ref(context->io.remote);
	TRY(locator_init(&context->locator, input->origin, &input->clues,
			 &context->arena, err));
	TRY(locator_resolve(&context->locator,
			    span_of(context->locator.recorded_root), &root,
			    err));
	context->is_remote = !location_is_local(buffer_span(&root));
	context->threads = file_io_threads(&context->io, buffer_text(&root));
	context->has_unsigned_ids = input->has_unsigned_ids;
	TRY(load_schemas(context, input, previous, err));
	TRY(load_specs(context, input, previous, err));
	if (input->mapping)
		TRY(load_mapping(context, input->mapping, err));
	TRY(history_new(&context->history, input->snapshots,
			previous ? previous->history : NULL, err));
	identify_names(context);
	context->place = context->incarnation;
	digest_add_text(&context->place, context->locator.root);
	context->identity = identify(context);
	*out = table_context_ref(
		previous &&
				digest_equal(previous->identity,
					     context->identity) &&
				previous->io.remote == context->io.remote ?
			previous :
			context);
	history_follow((*out)->history, input->snapshots);
	return 0;
}

const struct schema *table_context_schema(const struct table_context *context,
					  int64_t id)
{
	for (size_t i = 0; i < context->schemas.count; i++)
		if (context->schemas.items[i]->id == id)
			return context->schemas.items[i];
	return NULL;
}

const struct partition_type *
table_context_spec(const struct table_context *context, int64_t id)
{
	for (size_t i = 0; i < context->specs.count; i++)
		if (context->specs.items[i].spec->id == id)
			return &context->specs.items[i];
	return NULL;
}

const struct schema_column *
table_context_column(const struct table_context *context, int64_t field_id)
{
	const struct schema_column *column =
		schema_find(context->current_schema, field_id);

	for (size_t i = context->schemas.count; !column && i > 0; i--)
		column = schema_find(context->schemas.items[i - 1], field_id);
	return column;
}

struct table_context *table_context_ref(const struct table_context *context)
{
	struct table_context *shared = (struct table_context *)context;

	refcount_take(&shared->refs);
	return shared;
}

void table_context_unref(struct table_context *context)
{
	if (!context || !refcount_drop(&context->refs))
		return;
	for (size_t i = 0; i < context->schemas.count; i++)
		schema_unref(context->schemas.items[i]);
	for (size_t i = 0; i < context->specs.count; i++)
		spec_unref(context->specs.items[i].spec);
	vector_release(&context->schemas);
	vector_release(&context->specs);
	history_free(context->history);
	storage_unref(context->io.remote);
	arena_release(&context->arena);
	free(context);
}
