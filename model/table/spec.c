#include "model/table/spec.h"

#include <strings.h>

#include "model/base/limits.h"
#include "model/base/refcount.h"
#include "model/table/json_fields.h"

/* Where v1 records no ids, fields are numbered from here. */
#define FIRST_FIELD_ID 1000

static enum transform transform_named(const char *name)
{
	static const char *const names[] = {
		"identity", "bucket", "truncate", "year",
		"month",    "day",    "hour",	  "void",
	};
	size_t len = strcspn(name, "["), i = 0;

	while (i < COUNT_OF(names) && (strlen(names[i]) != len ||
				       strncasecmp(name, names[i], len) != 0))
		i++;
	return (enum transform)i;
}

static int32_t width_in(const char *transform_name)
{
	struct span rest = span_of(transform_name);
	int32_t width;

	span_split(&rest, '[');
	return json_fields_id(span_trim(span_split(&rest, ']')), &width) ?
		       width :
		       0;
}

static int parse_field(struct spec *spec, size_t index, struct span json,
		       struct error *err)
{
	struct spec_field *field = &spec->fields[index];
	struct span source = jscan_get(json, "source-id"),
		    id = jscan_get(json, "field-id");
	struct span sources = jscan_elements(jscan_get(json, "source-ids"));

	TRY(json_fields_name(jscan_get(json, "name"), "a field's name",
			     &spec->arena, &field->name, err));
	TRY(json_fields_name(jscan_get(json, "transform"),
			     "a field's transform", &spec->arena,
			     &field->transform_name, err));
	if (!source.len)
		jscan_next_element(&sources, &source);
	field->id = FIRST_FIELD_ID + (int32_t)index;
	if (!json_fields_id(source, &field->source_id) ||
	    (id.len && !json_fields_id(id, &field->id)))
		return error_damaged(err, "the field '%s' has no valid id",
				     field->name);
	field->transform = transform_named(field->transform_name);
	field->width = width_in(field->transform_name);
	spec->is_partitioned |= field->transform != TRANSFORM_VOID;
	return 0;
}

static int parse(struct spec *spec, struct span json, struct error *err)
{
	struct span fields = jscan_elements(json), item;

	if (!fields.len) {
		fields = jscan_elements(jscan_get(json, "fields"));
		if (!fields.len ||
		    !json_fields_id(jscan_get(json, "spec-id"), &spec->id))
			return error_damaged(err,
					     "spec-id or fields is missing");
	}
	spec->field_count = json_fields_count(fields);
	if (spec->field_count > LIMIT_PARTITION_FIELDS)
		return error_limit(err, "the number of fields",
				   LIMIT_PARTITION_FIELDS);
	spec->json = (struct span){ arena_copy(&spec->arena, json), json.len };
	spec->fields = arena_array(&spec->arena, spec->field_count,
				   sizeof(*spec->fields));
	if (!spec->json.data || !spec->fields)
		return error_memory(err);
	for (size_t i = 0; jscan_next_element(&fields, &item); i++)
		TRY(parse_field(spec, i, item, err));
	return 0;
}

int spec_parse(struct spec **out, struct span json, struct error *err)
{
	struct spec *spec = calloc(1, sizeof(*spec));
	int rc;

	if (!spec)
		return error_memory(err);
	spec->refs = 1;
	rc = parse(spec, json, err);
	if (rc < 0) {
		spec_unref(spec);
		return error_wrap(err, rc, "partition spec");
	}
	*out = spec;
	return 0;
}

struct spec *spec_ref(struct spec *spec)
{
	refcount_take(&spec->refs);
	return spec;
}

void spec_unref(struct spec *spec)
{
	if (!spec || !refcount_drop(&spec->refs))
		return;
	arena_release(&spec->arena);
	free(spec);
}
