#include "model/base/properties.h"

#include <strings.h>

#include "model/base/jscan.h"

int properties_set(struct properties *p, struct span name, struct span value,
		   struct error *err)
{
	const char *copy = arena_copy(&p->names.arena, value);
	size_t index;
	int rc;

	if (!copy)
		return error_memory(err);
	/* Room first, so that no name is ever left without a value. */
	TRY(vector_add(&p->values, err, copy));
	rc = map_add(&p->names, name, &index, err);
	p->values.count = p->names.keys.count;
	if (rc < 0)
		return rc;
	p->values.items[index] = copy;
	return 0;
}

int properties_merge(struct properties *p, const struct properties *from,
		     struct error *err)
{
	for (size_t i = 0; i < from->values.count; i++)
		TRY(properties_set(p, from->names.keys.items[i],
				   span_of(from->values.items[i]), err));
	return 0;
}

int properties_merge_json(struct properties *p, struct span object,
			  struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	SCOPED(buffer_release) struct buffer value = { 0 };
	struct span rest = jscan_members(object);
	struct jscan_member member;

	while (jscan_next_member(&rest, &member)) {
		if (span_is(member.value, "null"))
			continue;
		name.len = value.len = 0;
		jscan_unescape(&name, member.key);
		jscan_put_text(&value, member.value);
		TRY(buffer_check(&name, err));
		TRY(buffer_check(&value, err));
		TRY(properties_set(p, buffer_span(&name), buffer_span(&value),
				   err));
	}
	return 0;
}

const char *properties_get(const struct properties *p, const char *name)
{
	size_t index = map_find(&p->names, span_of(name));

	return index == MAP_ABSENT ? NULL : p->values.items[index];
}

int properties_get_flag(const struct properties *p, const char *name, bool *out,
			struct error *err)
{
	/* Those of Python's strtobool(), each no followed by its yes. */
	static const char *const words[] = { "false", "true", "no", "yes",
					     "off",   "on",   "0",  "1",
					     "f",     "t",    "n",  "y" };
	const char *value = properties_get(p, name);

	if (!value)
		return 0;
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (!strcasecmp(value, words[i])) {
			*out = i % 2;
			return 0;
		}
	}
	return error_set(err, -EINVAL, "%s=%s: use true or false", name, value);
}

void properties_release(struct properties *p)
{
	map_release(&p->names);
	vector_release(&p->values);
}
