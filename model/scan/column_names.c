#include "model/scan/column_names.h"

#include "model/table/history.h"

struct resolver {
	const struct field *held;
	int32_t struct_id;
	struct map names;      /* of the file's columns */
	VECTOR(size_t) places; /* the first column with each of those */
	int32_t *ids;	       /* as the latest schema to be tried has them */
};

static void resolver_release(struct resolver *r)
{
	map_release(&r->names);
	vector_release(&r->places);
	free(r->ids);
}

static int resolver_init(struct resolver *r, struct error *err)
{
	r->ids = calloc(r->held->child_count + 1, sizeof(*r->ids));
	if (!r->ids)
		return error_memory(err);
	for (size_t i = 0; i < r->held->child_count; i++) {
		size_t index;
		int fresh =
			map_add(&r->names, span_of(r->held->children[i].name),
				&index, err);

		TRY(fresh);
		if (fresh)
			TRY(vector_add(&r->places, err, i));
	}
	return 0;
}

/* Fills `ids` by one schema, if any, and gives how many columns it names. */
static size_t match(const struct resolver *r, const struct schema *schema,
		    int32_t *ids)
{
	const struct schema_column *column =
		schema ? schema_find(schema, r->struct_id) : NULL;
	const struct field *parent = column ? column->field : NULL;
	size_t matches = 0;

	if (schema && r->struct_id == FIELD_NO_ID)
		parent = &schema->root;
	for (size_t i = 0; i < r->held->child_count; i++)
		ids[i] = FIELD_NO_ID;
	for (size_t i = 0; parent && i < parent->child_count; i++) {
		size_t index =
			map_find(&r->names, span_of(parent->children[i].name));

		if (index >= r->places.count)
			continue;
		ids[r->places.items[index]] = parent->children[i].id;
		matches++;
	}
	return matches;
}

/* NULL if nothing records it any more. */
static const struct schema *added_under(const struct table_context *context,
					const struct manifest_entry *entry)
{
	int64_t id;

	if (context->schemas.count <= 1)
		return context->current_schema;
	id = history_schema_id(
		context->history,
		table_context_snapshot_id(context, entry->snapshot_id));
	if (id == UNKNOWN && entry->schema_id != ENTRY_NO_SCHEMA)
		id = entry->schema_id;
	return table_context_schema(context, id);
}

/* Adds what the latest schema to be tried says, unless it contradicts `ids`. */
static int merge(const struct resolver *r, int32_t *ids, struct error *err)
{
	for (size_t i = 0; i < r->held->child_count; i++) {
		if (r->ids[i] == FIELD_NO_ID)
			continue;
		if (ids[i] != FIELD_NO_ID && ids[i] != r->ids[i])
			return error_damaged(
				err,
				"it has no field ids, and nothing tells "
				"whether its column '%s' is field %d or %d, "
				"which have both had that name",
				r->held->children[i].name, ids[i], r->ids[i]);
		ids[i] = r->ids[i];
	}
	return 0;
}

int column_names_resolve(int32_t *ids, const struct field *held,
			 int32_t struct_id, const struct table_context *context,
			 const struct manifest_entry *entry, struct error *err)
{
	SCOPED(resolver_release)
	struct resolver r = { .held = held, .struct_id = struct_id };
	const struct schema *own = added_under(context, entry);
	struct schema *const *schemas = context->schemas.items;
	size_t own_matches, most = 0, count = 0;

	TRY(resolver_init(&r, err));
	own_matches = match(&r, own, ids);
	if (own_matches == held->child_count)
		return 0;

	/*
	 * The schema is not known, or a rename was committed while the file was
	 * being written. The schemas that fit it best must then all agree.
	 */
	while (count < context->schemas.count &&
	       (!own || schemas[count]->id < own->id))
		count++;
	for (size_t i = 0; i < count; i++) {
		size_t matches = match(&r, schemas[i], r.ids);

		most = MAX(most, matches);
	}
	for (size_t i = 0; most > own_matches && i < count; i++)
		if (match(&r, schemas[i], r.ids) == most)
			TRY(merge(&r, ids, err));
	return 0;
}
