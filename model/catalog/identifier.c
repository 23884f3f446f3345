#include "model/catalog/identifier.h"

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
