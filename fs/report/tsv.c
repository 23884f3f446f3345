#include "fs/report/tsv.h"

#include "model/types/value_text.h"

void tsv_header(struct buffer *out, const char *names)
{
	for (struct span rest = span_of(names); rest.len;)
		tsv_text(out, span_split(&rest, ' '));
	tsv_end(out);
}

void tsv_text(struct buffer *out, struct span text)
{
	escape_line(out, text);
	buffer_putc(out, '\t');
}

void tsv_json_text(struct buffer *out, struct span json)
{
	put_json_text(out, json);
	buffer_putc(out, '\t');
}

void tsv_count(struct buffer *out, int64_t count)
{
	tsv_id(out, MAX(count, NO_SNAPSHOT));
}

void tsv_id(struct buffer *out, int128_t snapshot_id)
{
	if (snapshot_id != NO_SNAPSHOT)
		buffer_put_number(out, snapshot_id);
	buffer_putc(out, '\t');
}

void tsv_time(struct buffer *out, int64_t time_ms)
{
	calendar_put_instant(out, time_ms);
	buffer_putc(out, '\t');
}

int tsv_value(struct buffer *out, struct type type, struct value value,
	      enum text_style style, struct error *err)
{
	if (!value.is_null && type.kind == TYPE_STRING)
		cells_put_text(out, value.bytes, style);
	else if (!value.is_null)
		TRY(value_text_plain(out, type, value, err));
	buffer_putc(out, '\t');
	return 0;
}

void tsv_end(struct buffer *out)
{
	if (out->len)
		out->data[out->len - 1] = '\n';
}
