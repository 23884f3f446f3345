#include "model/table/json_fields.h"

#include "model/base/limits.h"

bool json_fields_id(struct span json, int32_t *out)
{
	int64_t number = jscan_int64_or(json, UNKNOWN);

	*out = (int32_t)number;
	return number >= 0 && number <= INT32_MAX;
}

bool json_fields_optional(struct span json, int64_t *out)
{
	*out = UNKNOWN;
	return !json.len || jscan_int64(json, out);
}

size_t json_fields_count(struct span array)
{
	struct span item;
	size_t count = 0;

	for (array = jscan_elements(array); jscan_next_element(&array, &item);)
		count++;
	return count;
}

/* Gives 1 if the text holds a NUL. */
static int copy_text(struct span json, struct arena *arena, const char **out,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	jscan_put_text(&text, json);
	*out = text.failed ? NULL : arena_copy(arena, buffer_span(&text));
	return *out ? strlen(*out) != text.len : error_memory(err);
}

int json_fields_text(struct span json, struct arena *arena, const char **out,
		     struct error *err)
{
	TRY(copy_text(json, arena, out, err));
	return 0;
}

int json_fields_name(struct span json, const char *what, struct arena *arena,
		     const char **out, struct error *err)
{
	int rc;

	if (!jscan_is_string(json))
		return error_damaged(err, "%s is missing", what);
	rc = copy_text(json, arena, out, err);
	return rc > 0 ? error_damaged(err, "%s holds a NUL character", what) :
			rc;
}

int json_fields_check_location(struct span location, const char *what,
			       struct error *err)
{
	if (!location.len)
		return error_damaged(err, "%s is missing", what);
	if (location.len > LIMIT_LOCATION_BYTES)
		return error_limit(err, "the length of a location",
				   LIMIT_LOCATION_BYTES);
	if (memchr(location.data, '\0', location.len))
		return error_damaged(err, "%s holds a NUL character", what);
	return 0;
}
