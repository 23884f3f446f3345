#include "fs/report/humanize.h"

#include <stdio.h>

void json_put_id(struct jwrite *w, const char *key, int128_t snapshot_id)
{
	struct phrase id = humanize_id(snapshot_id);

	jwrite_text(w, key,
		    span_of(snapshot_id == NO_SNAPSHOT ? NULL : id.text));
}

void json_put_count(struct jwrite *w, const char *key, int64_t count)
{
	if (count < 0)
		jwrite_literal(w, key, "null");
	else
		jwrite_number(w, key, count);
}

struct phrase humanize_count(int64_t count)
{
	struct phrase phrase = { "?" };
	char digits[DIGITS_MAX], *at = phrase.text;
	size_t len =
		count < 0 ? 0 : (size_t)(digits_signed(digits, count) - digits);

	for (size_t i = 0; i < len; i++) {
		if (i && (len - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return phrase;
}

struct phrase humanize_counted(int64_t count, const char *noun)
{
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s %s%s",
		 humanize_count(count).text, noun, count == 1 ? "" : "s");
	return phrase;
}

struct phrase humanize_bytes(int64_t bytes)
{
	const char *unit = "KMGTPE";
	double size = (double)bytes / 1024;
	struct phrase phrase;

	if (bytes < 1024)
		return humanize_counted(bytes, "byte");
	for (; size >= 1023.95; unit++)
		size /= 1024;
	snprintf(phrase.text, sizeof(phrase.text), "%.1f %ciB", size, *unit);
	return phrase;
}

struct phrase humanize_id(int128_t snapshot_id)
{
	struct phrase phrase;

	*digits_decimal(phrase.text, snapshot_id, 0) = '\0';
	return phrase;
}

struct phrase humanize_time(int64_t time_ms)
{
	struct phrase phrase;

	*calendar_write_instant(phrase.text, time_ms) = '\0';
	return phrase;
}

void put_json_text(struct buffer *out, struct span json)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	jscan_put_text(&text, json);
	escape_line(out, buffer_span(&text));
	out->failed |= text.failed;
}

void put_engine(struct buffer *out, const struct snapshot_summary *summary)
{
	put_json_text(out, summary->engine);
	if (summary->engine.len && summary->engine_version.len) {
		buffer_putc(out, ' ');
		put_json_text(out, summary->engine_version);
	}
}

void put_refs(struct buffer *out, const struct metadata *metadata,
	      const struct snapshot *snapshot)
{
	const char *separator = "";

	for (size_t i = 0; i < metadata->named_refs.count; i++) {
		const struct ref *ref = &metadata->named_refs.items[i];

		if (ref->snapshot_id != snapshot->id)
			continue;
		buffer_printf(out, "%s%s", separator,
			      ref->is_branch ? "" : "tag: ");
		escape_line(out, ref->name);
		separator = ", ";
	}
}

size_t text_width(struct span text)
{
	size_t width = 0;

	for (size_t i = 0; i < text.len; i++)
		width += (text.data[i] & 0xc0) != 0x80;
	return width;
}

void pad_from(struct buffer *out, size_t start, size_t width)
{
	size_t used = text_width(span_after(buffer_span(out), start));

	buffer_repeat(out, ' ', width - MIN(width, used));
}
