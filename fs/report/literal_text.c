#include "fs/report/literal_text.h"

#include <utf8proc.h>

#include "model/types/value_text.h"

/* What goes before and after a value's text, by dialect. */
struct wrapping {
	const char *before[DIALECT_DUCKDB + 1], *after[DIALECT_DUCKDB + 1];
};

#define QUOTES                     \
	{                          \
		"'", "'", "'", "'" \
	}

static const struct wrapping wrappings[TYPE_GEOMETRY] = {
	[TYPE_FLOAT] = { { "", "REAL '", "CAST('", "CAST('" },
			 { "", "'", "' AS FLOAT)", "' AS FLOAT)" } },
	[TYPE_DOUBLE] = { { "", "DOUBLE '", "CAST('", "CAST('" },
			  { "", "'", "' AS DOUBLE)", "' AS DOUBLE)" } },
	[TYPE_DECIMAL] = { { "", "DECIMAL '" }, { "", "'", "BD" } },
	[TYPE_DATE] = { { "'", "DATE '", "DATE '", "DATE '" }, QUOTES },
	[TYPE_TIME] = { { "'", "TIME '", "TIME '", "TIME '" }, QUOTES },
	[TYPE_TIMESTAMP] = { { "'", "TIMESTAMP '", "TIMESTAMP_NTZ '",
			       "TIMESTAMP '" },
			     QUOTES },
	[TYPE_TIMESTAMPTZ] = { { "'", "TIMESTAMP '", "TIMESTAMP '",
				 "TIMESTAMPTZ '" },
			       QUOTES },
	[TYPE_UUID] = { { "'", "UUID '", "'", "UUID '" }, QUOTES },
	[TYPE_BINARY] = { { "'", "X'", "X'", "from_hex('" },
			  { "'", "'", "'", "')" } },
};

/* Takes a character. A byte that is not UTF-8 gives a negative code. */
static struct span take_character(struct span *text, int32_t *code)
{
	utf8proc_ssize_t len = utf8proc_iterate(
		(const uint8_t *)text->data, (utf8proc_ssize_t)text->len, code);
	struct span character = { text->data, (size_t)MAX(len, 1) };

	*code = len > 0 ? *code : -1;
	*text = span_after(*text, character.len);
	return character;
}

static bool is_printable(int32_t code)
{
	return code >= 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC &&
	       utf8proc_category(code) != UTF8PROC_CATEGORY_ZL &&
	       utf8proc_category(code) != UTF8PROC_CATEGORY_ZP;
}

/* Steps outside the quotes for bytes, as a filter may. */
static void put_percents(struct buffer *out, struct span bytes, char quote)
{
	buffer_putc(out, quote);
	for (size_t i = 0; i < bytes.len; i++)
		buffer_printf(out, "%%%02X", (uint8_t)bytes.data[i]);
	buffer_putc(out, quote);
}

static char name_quote(const struct query_writer *w)
{
	return w->dialect == DIALECT_SPARK ? '`' : '"';
}

static void put_inside_quotes(struct query_writer *w, struct span name)
{
	const char quote = name_quote(w);
	int32_t code;

	/* Spark replaces ${...} by a variable before it parses a query. */
	if (w->dialect == DIALECT_SPARK && name.len &&
	    memmem(name.data, name.len, "${", 2))
		w->obstacle = "a name with ${ in it";
	while (name.len) {
		struct span character = take_character(&name, &code);

		if (code == quote)
			buffer_putc(w->out, quote);
		if (is_printable(code))
			buffer_put(w->out, character);
		else if (w->dialect == DIALECT_OURS)
			put_percents(w->out, character, quote);
		else
			w->obstacle = "a name with a control character";
	}
}

void literal_put_name(struct query_writer *w, struct span name)
{
	buffer_putc(w->out, name_quote(w));
	put_inside_quotes(w, name);
	buffer_putc(w->out, name_quote(w));
}

/* To all but Spark, a nested namespace is one schema with dots in its name. */
void literal_put_table(struct query_writer *w, struct identifier table)
{
	const char quote = name_quote(w);

	buffer_putc(w->out, quote);
	for (size_t i = 0; i < table.count; i++) {
		if (i && (i + 1 == table.count || w->dialect == DIALECT_SPARK))
			buffer_printf(w->out, "%c.%c", quote, quote);
		else if (i)
			buffer_putc(w->out, '.');
		put_inside_quotes(w, span_of(table.levels[i]));
	}
	buffer_putc(w->out, quote);
}

static void put_unprintable(struct query_writer *w, struct span character,
			    int32_t code)
{
	if (w->dialect == DIALECT_OURS)
		put_percents(w->out, character, '\'');
	else if (code < 0)
		w->obstacle = "text that is not UTF-8";
	else if (w->dialect == DIALECT_SPARK)
		buffer_printf(w->out, "\\u%04X", (unsigned)code);
	else
		buffer_printf(w->out, "' || chr(%d) || '", code);
}

void literal_put_string(struct query_writer *w, struct span text)
{
	bool is_joined = false;
	int32_t code;

	for (struct span rest = text; rest.len;) {
		take_character(&rest, &code);
		is_joined |= !is_printable(code) &&
			     w->dialect != DIALECT_OURS &&
			     w->dialect != DIALECT_SPARK;
	}
	buffer_puts(w->out, is_joined ? "('" : "'");
	while (text.len) {
		struct span character = take_character(&text, &code);

		if (!is_printable(code) || (w->dialect == DIALECT_SPARK &&
					    strchr("'\\$", *character.data)))
			put_unprintable(w, character, code);
		else
			buffer_put(w->out,
				   code == '\'' ? SPAN("''") : character);
	}
	buffer_puts(w->out, is_joined ? "')" : "'");
}

static enum type_kind wrapped_as(struct type type, struct value value)
{
	if (type.kind == TYPE_FIXED)
		return TYPE_BINARY;
	/* A filter can compare a float with what only a double can hold. */
	if (type.kind == TYPE_FLOAT && isfinite(value.real) &&
	    (fabs(value.real) > 0x1.fffffep127 ||
	     (float)value.real != value.real))
		return TYPE_DOUBLE;
	return type.kind;
}

int literal_put_value(struct query_writer *w, struct type type,
		      struct value value, struct error *err)
{
	const struct wrapping *wrapping = &wrappings[wrapped_as(type, value)];
	const char *before = wrapping->before[w->dialect];
	size_t start;

	if (type.kind == TYPE_STRING) {
		literal_put_string(w, value.bytes);
		return 0;
	}
	if (w->dialect == DIALECT_DUCKDB && type_is_timestamp(type) &&
	    type.scale == 9)
		before = "TIMESTAMP_NS '";
	buffer_puts(w->out, before);
	start = w->out->len;
	TRY(value_text_plain(w->out, type, value, err));
	/* SQL has a space between the date and the time. */
	for (size_t i = start; type_is_timestamp(type) && i < w->out->len; i++)
		if (w->out->data[i] == 'T' && w->dialect != DIALECT_OURS)
			w->out->data[i] = ' ';
	buffer_puts(w->out, wrapping->after[w->dialect]);
	return 0;
}
