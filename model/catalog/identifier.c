#include "model/catalog/identifier.h"

int identifier_copy(struct identifier *out, struct identifier name,
		    struct arena *arena, struct error *err)
{
	const char **levels = arena_array(arena, name.count, sizeof(*levels));

	if (!levels)
		return error_memory(err);
	for (size_t i = 0; i < name.count; i++) {
		levels[i] = arena_copy(arena, span_of(name.levels[i]));
		if (!levels[i])
			return error_memory(err);
	}
	*out = (struct identifier){ levels, name.count };
	return 0;
}

int identifier_extend(struct identifier *out, struct identifier parent,
		      struct span last, struct arena *arena, struct error *err)
{
	const char **levels =
		arena_array(arena, parent.count + 1, sizeof(*levels));

	if (!levels)
		return error_memory(err);
	for (size_t i = 0; i < parent.count; i++)
		levels[i] = parent.levels[i];
	levels[parent.count] = arena_copy(arena, last);
	*out = (struct identifier){ levels, parent.count + 1 };
	return levels[parent.count] ? 0 : error_memory(err);
}

void identifier_put(struct buffer *out, struct identifier name, char separator)
{
	for (size_t i = 0; i < name.count; i++) {
		if (i)
			buffer_putc(out, separator);
		buffer_puts(out, name.levels[i]);
	}
}

void identifier_report(struct identifier name, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	identifier_put(&text, name, '.');
	error_format(err, "there is no table or namespace '%s'",
		     buffer_text(&text));
}

int identifier_check(struct identifier name, const char *separator,
		     struct error *err)
{
	for (size_t i = 0; i < name.count; i++)
		if (!*name.levels[i] || strstr(name.levels[i], separator))
			return identifier_absent(name, err);
	return 0;
}
