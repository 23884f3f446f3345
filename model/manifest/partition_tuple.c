#include "model/manifest/partition_tuple.h"

#include "model/base/limits.h"

enum matching {
	BY_ID,
	BY_NAME,
	BY_POSITION,
	MATCHINGS
};

/* The spec's field for a member, or at least `field_count` if it has none. */
static size_t match(const struct spec *spec, const struct datum_schema *record,
		    size_t at, enum matching how)
{
	const struct datum_schema_member *member = &record->members[at];
	size_t i = 0;

	if (how == BY_POSITION)
		return record->member_count == spec->field_count ? at :
								   SIZE_MAX;
	while (i < spec->field_count &&
	       (how == BY_ID ? spec->fields[i].id != member->id :
			       strcmp(spec->fields[i].name, member->name) != 0))
		i++;
	return i;
}

/*
 * Whether that finds a member for each field that has a value. Others may be
 * left over, but not in a record of the spec's own width: early writers
 * numbered the members by position, whatever the spec said.
 */
static bool fits(const struct spec *spec, const struct datum_schema *record,
		 enum matching how)
{
	bool found[LIMIT_PARTITION_FIELDS] = { 0 };

	for (size_t i = 0; i < record->member_count; i++) {
		size_t index = match(spec, record, i, how);

		if (index < spec->field_count)
			found[index] = true;
		else if (record->member_count == spec->field_count)
			return false;
	}
	for (size_t i = 0; i < spec->field_count; i++)
		if (!found[i] && spec->fields[i].transform != TRANSFORM_VOID)
			return false;
	return true;
}

static int read_value(struct cursor *in, const struct datum_schema *schema,
		      struct partition_value *out, struct arena *arena,
		      struct error *err)
{
	if (out->type.kind == TYPE_UNKNOWN)
		out->type = datum_schema_unwrap(schema)->type;
	out->value = datum_value(in, schema, out->type);
	if (out->value.is_null || type_held_as(out->type) != HELD_BYTES)
		return 0;
	if (out->type.kind == TYPE_UUID &&
	    datum_schema_unwrap(schema)->kind == DATUM_STRING)
		return value_parse(out->type, out->value.bytes, arena,
				   &out->value, err);
	out->value.bytes.data = arena_copy(arena, out->value.bytes);
	return out->value.bytes.data ? 0 : error_memory(err);
}

static int read_values(struct cursor *in, const struct spec *spec,
		       const struct datum_schema *record,
		       struct partition_value *values, struct arena *arena,
		       struct error *err)
{
	enum matching how = BY_ID;

	while (how < MATCHINGS && !fits(spec, record, how))
		how++;
	for (size_t i = 0; how < MATCHINGS && i < record->member_count; i++) {
		const struct datum_schema *member = record->members[i].schema;
		size_t index = match(spec, record, i, how);

		if (index >= spec->field_count ||
		    spec->fields[index].transform == TRANSFORM_VOID)
			datum_skip(in, member);
		else
			TRY(read_value(in, member, &values[index], arena, err));
	}
	if (how == MATCHINGS || in->failed)
		return error_damaged(
			err, "a partition does not fit the spec %d", spec->id);
	return 0;
}

int partition_tuple_decode(const struct partition **out,
			   const struct partition_type *type,
			   const struct datum_schema *schema,
			   struct span encoded, struct arena *arena,
			   struct error *err)
{
	static const struct datum_schema empty = { .kind = DATUM_RECORD };
	struct partition *partition = arena_array(arena, 1, sizeof(*partition));
	struct partition_value *values =
		arena_array(arena, type->spec->field_count, sizeof(*values));
	struct cursor in = cursor_over(encoded);
	const struct datum_schema *record =
		schema ? datum_expect(&in, schema, DATUM_RECORD) : NULL;

	if (!partition || !values)
		return error_memory(err);
	for (size_t i = 0; i < type->spec->field_count; i++)
		values[i] =
			(struct partition_value){ type->types[i], VALUE_NULL };
	TRY(read_values(&in, type->spec, record ? record : &empty, values,
			arena, err));
	partition->values = values;
	*out = partition;
	return partition_finish(partition, type->spec, arena, err);
}
