#include "model/table/name_mapping.h"

#include <jansson.h>

static int parse_list(struct field *parent, const json_t *list,
		      struct arena *arena, struct error *err);

static int parse_entry(struct field *parent, const json_t *entry,
		       struct arena *arena, struct error *err)
{
	const json_t *names = json_object_get(entry, "names");
	const json_t *id = json_object_get(entry, "field-id");
	const json_t *fields = json_object_get(entry, "fields");
	struct field mapped = { .id = FIELD_NO_ID };

	if (!json_is_array(names) || json_integer_value(id) < 0 ||
	    json_integer_value(id) > INT32_MAX)
		return error_damaged(err, "an entry has no names, or a bad id");
	if (json_is_integer(id))
		mapped.id = (int32_t)json_integer_value(id);
	if (fields && !json_is_null(fields))
		TRY(parse_list(&mapped, fields, arena, err));
	for (size_t i = 0; i < json_array_size(names); i++) {
		mapped.name = arena_copy(
			arena,
			span_of(json_string_value(json_array_get(names, i))));
		if (!mapped.name)
			return error_memory(err);
		parent->children[parent->child_count++] = mapped;
	}
	return 0;
}

static int parse_list(struct field *parent, const json_t *list,
		      struct arena *arena, struct error *err)
{
	size_t names = 0;

	if (!json_is_array(list))
		return error_damaged(err, "not a list of fields");
	for (size_t i = 0; i < json_array_size(list); i++)
		names += json_array_size(
			json_object_get(json_array_get(list, i), "names"));
	parent->children = arena_array(arena, names, sizeof(*parent->children));
	if (!parent->children)
		return error_memory(err);
	for (size_t i = 0; i < json_array_size(list); i++)
		TRY(parse_entry(parent, json_array_get(list, i), arena, err));
	return 0;
}

int name_mapping_parse(struct field *root, const char *json,
		       struct arena *arena, struct error *err)
{
	json_error_t problem;
	json_t *list = json_loads(json, 0, &problem);
	int rc = list ? parse_list(root, list, arena, err) :
			error_damaged(err, "%s", problem.text);

	json_decref(list);
	return error_wrap(err, rc, "the table's name mapping");
}
