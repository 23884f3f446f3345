#include "model/table/table_context.h"

#include "model/base/refcount.h"
#include "model/io/location.h"
#include "model/table/json_fields.h"
#include "model/table/name_mapping.h"

static int add_schema(struct layout *layout, struct span json,
		      const struct layout *previous, struct error *err)
{
	struct digest identity = digest_of(json);
	struct schema **slot;

	TRY(vector_add(&layout->schemas, err, NULL));
	slot = &layout->schemas.items[layout->schemas.count - 1];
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

static int load_schemas(struct layout *layout, const struct layout_input *input,
			const struct layout *previous, struct error *err)
{
	struct span rest = jscan_elements(input->schemas), item;
	int64_t current = jscan_int64_or(input->current_schema_id, UNKNOWN);

	while (jscan_next_element(&rest, &item))
		TRY(add_schema(layout, item, previous, err));
	if (!layout->schemas.count && input->schema.len)
		TRY(add_schema(layout, input->schema, previous, err));
	vector_sort(&layout->schemas, compare_schemas);
	for (size_t i = 1; i < layout->schemas.count; i++)
		if (layout->schemas.items[i - 1]->id ==
		    layout->schemas.items[i]->id)
			return error_damaged(err, "two schemas have the id %d",
					     layout->schemas.items[i]->id);
	if (current == UNKNOWN)
		current = jscan_int64_or(jscan_get(input->schema, "schema-id"),
					 layout->schemas.count == 1 ?
						 layout->schemas.items[0]->id :
						 UNKNOWN);
	layout->current_schema = layout_schema(layout, current);
	return layout->current_schema ?
		       0 :
		       error_damaged(err, "the current schema is missing");
}

static int add_spec(struct layout *layout, struct span json,
		    const struct layout *previous, struct error *err)
{
	struct partition_type *slot;
	struct type *types;

	TRY(vector_add(&layout->specs, err, (struct partition_type){ 0 }));
	slot = &layout->specs.items[layout->specs.count - 1];
	for (size_t i = 0; previous && !slot->spec && i < previous->specs.count;
	     i++)
		if (span_equal(previous->specs.items[i].spec->json, json))
			slot->spec = spec_ref(previous->specs.items[i].spec);
	if (!slot->spec)
		TRY(spec_parse(&slot->spec, json, err));
	if (layout_spec(layout, slot->spec->id) != slot)
		return error_damaged(err, "two partition specs have the id %d",
				     slot->spec->id);

	slot->types = types = arena_array(
		&layout->arena, slot->spec->field_count, sizeof(*types));
	if (!types)
		return error_memory(err);
	slot->identity = digest_of(json);
	for (size_t i = 0; i < slot->spec->field_count; i++) {
		const struct spec_field *field = &slot->spec->fields[i];
		const struct schema_column *source =
			layout_column(layout, field->source_id);

		types[i] = partition_field_type(field->transform,
						source ? source->field : NULL);
		digest_add_number(&slot->identity,
				  types[i].kind * 64 + types[i].scale);
		layout->partition_spelling += types[i].kind == TYPE_DOUBLE ||
					      types[i].kind == TYPE_TIMESTAMP;
	}
	return 0;
}

static int load_specs(struct layout *layout, const struct layout_input *input,
		      const struct layout *previous, struct error *err)
{
	struct span rest = jscan_elements(input->specs), item;

	while (jscan_next_element(&rest, &item))
		TRY(add_spec(layout, item, previous, err));
	if (!layout->specs.count)
		TRY(add_spec(layout, input->spec.len ? input->spec : SPAN("[]"),
			     previous, err));
	if (!recorded_id(input->default_spec_id, &layout->default_spec_id))
		layout->default_spec_id = layout->specs.items[0].spec->id;
	return 0;
}

/* A broken mapping fails only the files that need it. */
static int load_mapping(struct layout *layout, const char *json,
			struct error *err)
{
	struct field *root = arena_array(&layout->arena, 1, sizeof(*root));
	int rc = root ? mapping_parse(root, json, &layout->arena, err) :
			error_memory(err);

	layout->mapping_identity = digest_of(span_of(json));
	if (rc == 0)
		layout->mapping = root;
	if (rc != -EBADMSG)
		return rc;
	layout->mapping_problem =
		arena_copy(&layout->arena, span_of(err->message));
	return layout->mapping_problem ? 0 : error_memory(err);
}

static struct digest identify(const struct layout *layout)
{
	struct digest identity = layout->incarnation;

	digest_add_number(&identity, layout->format_version * 2 +
					     layout->has_unsigned_ids);
	digest_add_text(&identity, layout->locator.recorded_root);
	digest_add_text(&identity, layout->locator.root);
	digest_add_text(&identity, layout->locator.other_root);
	for (size_t i = 0; i < layout->schemas.count; i++)
		digest_add(&identity, layout->schemas.items[i]->identity);
	digest_add_number(&identity, layout->current_schema->id);
	for (size_t i = 0; i < layout->specs.count; i++)
		digest_add(&identity, layout->specs.items[i].identity);
	digest_add_number(&identity, layout->default_spec_id);
	digest_add(&identity, layout->mapping_identity);
	return identity;
}

int layout_load(struct layout **out, const struct layout_input *input,
		struct layout *previous, struct error *err)
{
	SCOPED(buffer_release) struct buffer root = { 0 };
	SCOPED(layout_release)
	struct layout *layout = calloc(1, sizeof(*layout));

	if (!layout)
		return error_memory(err);
	layout->refs = 1;
	layout->incarnation = input->incarnation;
	layout->format_version = input->format_version;
	layout->io = input->origin->io;
	storage_ref(layout->io.s3);
	TRY(locator_init(&layout->locator, input->origin, &input->clues,
			 &layout->arena, err));
	TRY(locator_resolve(&layout->locator,
			    span_of(layout->locator.recorded_root), &root,
			    err));
	layout->is_remote = !location_is_local(buffer_span(&root));
	layout->threads = file_io_threads(&layout->io, buffer_text(&root));
	layout->has_unsigned_ids = input->has_unsigned_ids;
	TRY(load_schemas(layout, input, previous, err));
	TRY(load_specs(layout, input, previous, err));
	if (input->mapping)
		TRY(load_mapping(layout, input->mapping, err));
	layout->place = layout->incarnation;
	digest_add_text(&layout->place, layout->locator.root);
	layout->identity = identify(layout);
	*out = layout_ref(previous &&
					  digest_equal(previous->identity,
						       layout->identity) &&
					  previous->io.s3 == layout->io.s3 ?
				  previous :
				  layout);
	return 0;
}

const struct schema *layout_schema(const struct layout *layout, int64_t id)
{
	for (size_t i = 0; i < layout->schemas.count; i++)
		if (layout->schemas.items[i]->id == id)
			return layout->schemas.items[i];
	return NULL;
}

const struct partition_type *layout_spec(const struct layout *layout,
					 int64_t id)
{
	for (size_t i = 0; i < layout->specs.count; i++)
		if (layout->specs.items[i].spec->id == id)
			return &layout->specs.items[i];
	return NULL;
}

const struct schema_column *layout_column(const struct layout *layout,
					  int64_t field_id)
{
	const struct schema_column *column =
		schema_find(layout->current_schema, field_id);

	for (size_t i = layout->schemas.count; !column && i > 0; i--)
		column = schema_find(layout->schemas.items[i - 1], field_id);
	return column;
}

struct layout *layout_ref(const struct layout *layout)
{
	struct layout *shared = (struct layout *)layout;

	refcount_take(&shared->refs);
	return shared;
}

void layout_unref(struct layout *layout)
{
	if (!layout || !refcount_drop(&layout->refs))
		return;
	for (size_t i = 0; i < layout->schemas.count; i++)
		schema_unref(layout->schemas.items[i]);
	for (size_t i = 0; i < layout->specs.count; i++)
		spec_unref(layout->specs.items[i].spec);
	vector_release(&layout->schemas);
	vector_release(&layout->specs);
	storage_unref(layout->io.s3);
	arena_release(&layout->arena);
	free(layout);
}
