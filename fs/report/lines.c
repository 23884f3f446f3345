#include "fs/report/lines.h"

#include "fs/report/humanize.h"
#include "model/base/limits.h"
#include "model/base/stats.h"
#include "model/scan/row_view.h"

/* Cells are spelled and joined in blocks that fit the first-level caches. */
#define BLOCK_CELLS 4096
#define BLOCK_ROWS 96
/* Longer lines are made in strips, since a block must still have some rows. */
#define WIDE_CELLS 512
#define STRIP_CELLS 128
/* Copying this much at once covers most cells without a loop or a call. */
#define STRIDE 32

static const char *const lead_names[] = { "_change_type", "_commit_snapshot_id",
					  "_committed_at" };

struct column_state {
	struct cells cells;
	bool verbatim;
};

static size_t lead_count(enum line_lead lead)
{
	return lead == LEAD_COMMIT ? COUNT_OF(lead_names) : lead == LEAD_CHANGE;
}

static char separator_of(enum text_style style)
{
	return style_is_tsv(style) ? '\t' : ',';
}

static bool is_spread(const struct field *field, enum text_style style)
{
	return style_is_tsv(style) && row_view_spreads(field);
}

static size_t count_cells(const struct field *columns, enum text_style style)
{
	size_t count = 0;

	for (size_t i = 0; i < columns->child_count; i++)
		count += is_spread(&columns->children[i], style) ?
				 count_cells(&columns->children[i], style) :
				 1;
	return count;
}

static void put_name(struct buffer *out, enum text_style style,
		     struct span name, bool first)
{
	buffer_repeat(out, separator_of(style), !first);
	if (style != STYLE_JSON) {
		cells_put_text(out, name, style);
		return;
	}
	escape_json(out, name);
	buffer_putc(out, ':');
}

static void put_lead_name(struct buffer *out, enum text_style style,
			  const struct field *columns, size_t index)
{
	SCOPED(buffer_release) struct buffer name = { 0 };

	column_name_apart(&name, lead_names[index], columns);
	put_name(out, style, buffer_span(&name), index == 0);
	out->failed |= name.failed;
}

/* `path` has the names of the structs that hold these columns. */
static void put_column_names(struct buffer *out, const struct field *columns,
			     enum text_style style, struct buffer *path,
			     bool first)
{
	const size_t start = path->len;

	for (size_t i = 0; i < columns->child_count; i++, first = false) {
		const struct field *field = &columns->children[i];

		path->len = start;
		buffer_puts(path, field->name);
		if (is_spread(field, style)) {
			buffer_putc(path, '.');
			put_column_names(out, field, style, path, first);
		} else {
			put_name(out, style, buffer_span(path), first);
		}
	}
}

void lines_put_header(struct buffer *out, const struct line_layout *layout)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	if (layout->style == STYLE_JSON)
		return;
	for (size_t i = 0; i < lead_count(layout->lead); i++)
		put_lead_name(out, layout->style, layout->taken_names, i);
	put_column_names(out, layout->columns, layout->style, &path,
			 !layout->lead);
	buffer_putc(out, '\n');
	out->failed |= path.failed;
}

static struct slice since(const struct buffer *text, size_t start)
{
	return (struct slice){ (uint32_t)start, (uint32_t)(text->len - start) };
}

static struct slice add_start(struct line_format *format,
			      const struct line_layout *layout,
			      const char *const *values)
{
	struct buffer *text = &format->text;
	bool json = format->style == STYLE_JSON;
	size_t start = text->len;

	buffer_puts(text, json ? "{" : "");
	for (size_t i = 0; i < lead_count(layout->lead); i++) {
		if (json)
			put_lead_name(text, STYLE_JSON, layout->taken_names, i);
		else
			buffer_repeat(text, separator_of(layout->style), i > 0);
		buffer_repeat(text, '"', json);
		buffer_puts(text, values[i]);
		buffer_repeat(text, '"', json);
	}
	return since(text, start);
}

struct line_starts line_format_add_starts(struct line_format *format,
					  const struct line_layout *layout)
{
	const struct snapshot *commit = layout->commit;
	const struct phrase id = humanize_id(commit ? commit->id : 0),
			    time = humanize_time(commit ? commit->timestamp_ms :
							  0);
	struct line_starts starts;

	for (enum change change = CHANGE_NONE; change < CHANGE_KINDS;
	     change++) {
		const char *const values[] = { change_name(change), id.text,
					       time.text };

		starts.of[change] = add_start(format, layout, values);
	}
	return starts;
}

int line_format_init(struct line_format *format,
		     const struct line_layout *layout, struct error *err)
{
	const struct field *columns = layout->columns;
	const enum text_style style = layout->style;
	struct buffer *text = &format->text;
	size_t start;

	format->style = style;
	format->column_count = columns->child_count;
	format->cell_count = count_cells(columns, style);
	for (size_t i = 0; i < columns->child_count; i++)
		format->spreads |= is_spread(&columns->children[i], style);
	format->before =
		calloc(format->cell_count + 1, sizeof(*format->before));
	if (!format->before)
		return error_memory(err);
	format->starts = line_format_add_starts(format, layout);
	for (size_t i = 0; i < format->cell_count; i++) {
		bool first = !i && !layout->lead;

		start = text->len;
		if (style == STYLE_JSON)
			put_name(text, style,
				 span_of(columns->children[i].name), first);
		else
			buffer_repeat(text, separator_of(style), !first);
		format->before[i] = since(text, start);
	}
	start = text->len;
	buffer_puts(text, style == STYLE_JSON ? "}\n" : "\n");
	format->end = since(text, start);
	return buffer_check(text, err);
}

/* Both sides have slack for the bytes that it copies in excess. */
static inline char *copy(char *to, const char *text, struct slice slice)
{
	memcpy(to, text + slice.start, STRIDE);
	if (__builtin_expect(slice.len > STRIDE, 0))
		memcpy(to, text + slice.start, slice.len);
	return to + slice.len;
}

/* `ends` is optional, and gains a size_t for where each line ends in `out`. */
static int join(const struct line_format *format,
		const struct column_state *columns, size_t rows,
		enum change change, struct buffer *out, struct buffer *ends,
		struct error *err)
{
	const struct slice start = format->starts.of[change], end = format->end;
	const struct slice *before = format->before;
	const char *fixed = format->text.data;
	const size_t count = format->cell_count;
	const char separator = separator_of(format->style);
	size_t total = rows * (start.len + end.len);
	char *at;

	for (size_t k = 0; k < count; k++) {
		total += rows * before[k].len;
		for (size_t i = 0; i < rows; i++)
			total += columns[k].cells.slices[i].len;
	}
	if (out->len + total > LIMIT_BATCH_BYTES)
		return error_limit(err, "the text of one batch",
				   LIMIT_BATCH_BYTES);
	at = buffer_extend(out, total);
	if (!at)
		return error_memory(err);
	for (size_t i = 0; i < rows; i++) {
		at = copy(at, fixed, start);
		if (format->style == STYLE_JSON) {
			for (size_t k = 0; k < count; k++)
				at = copy(copy(at, fixed, before[k]),
					  columns[k].cells.text,
					  columns[k].cells.slices[i]);
		} else {
			for (size_t k = 0; k < count; k++) {
				*at = separator;
				at = copy(at + before[k].len,
					  columns[k].cells.text,
					  columns[k].cells.slices[i]);
			}
		}
		at = copy(at, fixed, end);
		if (ends)
			buffer_append(ends,
				      &(size_t){ (size_t)(at - out->data) },
				      sizeof(size_t));
	}
	return 0;
}

static int put_blocks(const struct line_format *format,
		      const struct scan_rows *rows,
		      struct column_state *columns, size_t step,
		      struct buffer *out, struct buffer *ends,
		      struct error *err)
{
	const struct row_set *set = &rows->rows;

	for (size_t first = 0; first < set->count; first += step) {
		size_t count = MIN(step, set->count - first);

		for (size_t k = 0; k < format->cell_count; k++) {
			const struct cells_input in = {
				&set->projection->children[k],
				&set->batch->children[k],
				set->slots + first,
				count,
				format->style,
				columns[k].verbatim,
			};
			int rc = cells_spell(&columns[k].cells, &in, err);

			TRY(error_wrap(err, rc, "column '%s'",
				       in.node->field->name));
		}
		TRY(join(format, columns, count, rows->change, out, ends, err));
	}
	return 0;
}

static int put_cells(const struct line_format *format,
		     const struct scan_rows *rows, struct buffer *out,
		     struct buffer *ends, struct error *err)
{
	size_t count = format->cell_count,
	       step = MIN(BLOCK_CELLS / (count + 1) + 8, BLOCK_ROWS);
	struct column_state *columns = buffer_resize(
		rows->scratch,
		count * (sizeof(*columns) + step * sizeof(struct slice)));
	int rc;

	if (!columns)
		return error_memory(err);
	for (size_t k = 0; k < count; k++)
		columns[k] = (struct column_state){
			.cells.slices =
				(struct slice *)(columns + count) + k * step,
			.verbatim = cells_are_verbatim(
				&rows->rows.projection->children[k],
				&rows->rows.batch->children[k], format->style),
		};
	rc = put_blocks(format, rows, columns, step, out, ends, err);
	for (size_t k = 0; k < count; k++)
		buffer_release(&columns[k].cells.own);
	return rc;
}

/* The part of each line that starts with the cell at `first`. */
static int put_strip(struct line_format format, struct scan_rows rows,
		     size_t first, struct buffer *out, struct buffer *ends,
		     struct error *err)
{
	struct projection projection = *rows.rows.projection;
	struct column batch = *rows.rows.batch;

	if (first)
		format.starts = (struct line_starts){ 0 };
	if (format.cell_count - first > STRIP_CELLS)
		format.end.len = 0;
	format.cell_count = MIN(format.cell_count - first, STRIP_CELLS);
	format.before += first;
	projection.children += first;
	batch.children += first;
	rows.rows.projection = &projection;
	rows.rows.batch = &batch;
	TRY(put_cells(&format, &rows, out, ends, err));
	return buffer_check(ends, err);
}

static int put_strips(const struct line_format *format,
		      const struct scan_rows *rows, struct buffer *out,
		      struct buffer *line_ends, struct error *err)
{
	SCOPED(buffer_release) struct buffer scratch = { 0 };
	SCOPED(buffer_release) struct buffer ends = { 0 };
	/* The strips fill megabytes, so they get the memory that is reused. */
	struct buffer *parts = rows->scratch;
	const size_t count = rows->rows.count;
	struct scan_rows strip = *rows;
	const size_t *end;

	parts->len = 0;
	strip.scratch = &scratch;
	for (size_t first = 0; first < format->cell_count; first += STRIP_CELLS)
		TRY(put_strip(*format, strip, first, parts, &ends, err));
	end = buffer_items(&ends);
	buffer_reserve(out, parts->len);
	for (size_t row = 0; row < count; row++) {
		for (size_t i = row; i < ends.len / sizeof(*end); i += count) {
			size_t start = i ? end[i - 1] : 0;

			buffer_append(out, parts->data + start, end[i] - start);
		}
		if (line_ends)
			buffer_append(line_ends, &out->len, sizeof(out->len));
	}
	return buffer_check(out, err);
}

static int put_lines(const struct line_format *format,
		     const struct scan_rows *rows, struct buffer *out,
		     struct buffer *ends, struct error *err)
{
	SCOPED(row_view_release) struct row_view view = { 0 };
	struct scan_rows cells = *rows;

	if (format->spreads)
		TRY(row_view_flatten(&view, &cells.rows, format->column_count,
				     err));
	return format->cell_count > WIDE_CELLS ?
		       put_strips(format, &cells, out, ends, err) :
		       put_cells(format, &cells, out, ends, err);
}

/* A row's note is its line without the start, which depends on the commit. */
static int take_notes(const void *context, const struct scan_rows *rows,
		      struct buffer *out, struct buffer *ends,
		      struct error *err)
{
	struct line_format format = *(const struct line_format *)context;

	format.starts = (struct line_starts){ 0 };
	return put_lines(&format, rows, out, ends, err);
}

struct note_taker lines_taker(struct notebook *notebook,
			      const struct line_format *format)
{
	return (struct note_taker){ notebook, digest_of(SPAN("lines")),
				    take_notes, format };
}

int lines_put(const struct line_format *format, const struct scan_rows *rows,
	      struct buffer *out, struct error *err)
{
	const struct slice start = format->starts.of[rows->change];

	stats_add(COUNT_ROWS_RENDERED, (int64_t)rows->rows.count);
	if (!rows->notes)
		return put_lines(format, rows, out, NULL, err);
	for (size_t i = 0; i < rows->rows.count; i++) {
		buffer_append(out, format->text.data + start.start, start.len);
		buffer_put(out, notes_of_row(rows->notes, rows->rows.slots[i]));
	}
	return buffer_check(out, err);
}

void line_format_release(struct line_format *format)
{
	buffer_release(&format->text);
	free(format->before);
	*format = (struct line_format){ 0 };
}
