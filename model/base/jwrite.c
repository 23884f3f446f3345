#include "model/base/jwrite.h"

#include "model/base/calendar.h"
#include "model/base/escape.h"
#include "model/base/jscan.h"

static void new_line(struct jwrite *w)
{
	if (w->compact)
		return;
	buffer_putc(w->out, '\n');
	buffer_repeat(w->out, ' ', 2 * (size_t)w->depth);
}

static void separate(struct jwrite *w)
{
	if (w->has_items)
		buffer_putc(w->out, ',');
	if (w->depth)
		new_line(w);
	w->has_items = true;
}

static void end_key(struct jwrite *w)
{
	buffer_puts(w->out, w->compact ? ":" : ": ");
	w->keyed = true;
}

void jwrite_key(struct jwrite *w, struct span key)
{
	separate(w);
	escape_json(w->out, key);
	end_key(w);
}

void jwrite_item(struct jwrite *w, const char *key)
{
	if (key)
		jwrite_key(w, span_of(key));
	else if (!w->keyed)
		separate(w);
	w->keyed = false;
}

void jwrite_open(struct jwrite *w, const char *key, char bracket)
{
	jwrite_item(w, key);
	buffer_putc(w->out, bracket);
	w->depth++;
	w->has_items = false;
}

void jwrite_close(struct jwrite *w, char bracket)
{
	w->depth--;
	if (w->has_items)
		new_line(w);
	buffer_putc(w->out, bracket);
	w->has_items = w->depth > 0;
	if (!w->depth)
		buffer_putc(w->out, '\n');
}

void jwrite_literal(struct jwrite *w, const char *key, const char *json)
{
	jwrite_item(w, key);
	buffer_puts(w->out, json);
}

void jwrite_number(struct jwrite *w, const char *key, int128_t number)
{
	jwrite_item(w, key);
	buffer_put_number(w->out, number);
}

void jwrite_instant(struct jwrite *w, const char *key, int64_t time_ms)
{
	jwrite_literal(w, key, "\"");
	calendar_put_instant(w->out, time_ms);
	buffer_putc(w->out, '"');
}

void jwrite_text(struct jwrite *w, const char *key, struct span text)
{
	jwrite_item(w, key);
	if (text.data)
		escape_json(w->out, text);
	else
		buffer_puts(w->out, "null");
}

void jwrite_copy(struct jwrite *w, const char *key, struct span json)
{
	struct jscan_member member;

	if (jscan_members(json).len) {
		jwrite_open(w, key, '{');
		while (jscan_next_member(&json, &member)) {
			separate(w);
			/* With its quotes, as it is escaped already. */
			buffer_append(w->out, member.key.data - 1,
				      member.key.len + 2);
			end_key(w);
			jwrite_copy(w, NULL, member.value);
		}
		jwrite_close(w, '}');
	} else if (jscan_elements(json).len) {
		jwrite_open(w, key, '[');
		while (jscan_next_element(&json, &member.value))
			jwrite_copy(w, NULL, member.value);
		jwrite_close(w, ']');
	} else {
		jwrite_item(w, key);
		buffer_put(w->out, json.len ? json : SPAN("null"));
	}
}
