/* head.txt: the first rows of rows.tsv, cut and aligned for a terminal. */
#include <utf8proc.h>

#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/scan_text.h"
#include "model/scan/row_view.h"

#define USUAL_ROWS 20
#define MOST_ROWS 1000
#define CELL_WIDTH 40
/* Combining marks have no width, so that alone would not end a cell. */
#define CELL_BYTES 320
#define GAP 2

struct cell {
	size_t start, len, width;
};

struct heading {
	size_t width;
	bool is_number;
};

struct grid {
	VECTOR(struct heading) headings;
	VECTOR(struct cell) cells; /* line by line, the header's first */
	struct buffer text;
};

static void grid_release(struct grid *grid)
{
	vector_release(&grid->headings);
	vector_release(&grid->cells);
	buffer_release(&grid->text);
}

static int add_headings(struct grid *grid, const struct field *columns,
			struct error *err)
{
	for (size_t i = 0; i < columns->child_count; i++) {
		const struct field *field = &columns->children[i];
		bool is_number = field->type.kind >= TYPE_INT &&
				 field->type.kind <= TYPE_DECIMAL;

		TRY(row_view_spreads(field) ?
			    add_headings(grid, field, err) :
			    vector_add(&grid->headings, err,
				       (struct heading){ .is_number =
								 is_number }));
	}
	return 0;
}

/* TSV has escaped the controls, but not what reorders or breaks a line. */
static bool disturbs_line(int32_t code)
{
	int direction = utf8proc_get_property(code)->bidi_class;

	return utf8proc_category(code) == UTF8PROC_CATEGORY_ZL ||
	       utf8proc_category(code) == UTF8PROC_CATEGORY_ZP ||
	       (utf8proc_category(code) == UTF8PROC_CATEGORY_CF &&
		direction != UTF8PROC_BIDI_CLASS_BN);
}

/*
 * Moves one character from `text`, which is valid UTF-8, and gives its width.
 */
static size_t move_character(struct buffer *out, struct span *text)
{
	const size_t start = out->len;
	int32_t code;
	size_t len =
		(size_t)utf8proc_iterate((const uint8_t *)text->data,
					 (utf8proc_ssize_t)text->len, &code);
	struct span character = { text->data, len };

	*text = span_after(*text, len);
	if (!disturbs_line(code)) {
		buffer_put(out, character);
		return (size_t)utf8proc_charwidth(code);
	}
	for (size_t i = 0; i < len; i++)
		buffer_printf(out, "\\x%02x", (uint8_t)character.data[i]);
	return out->len - start;
}

static int add_cell(struct grid *grid, struct span text, struct error *err)
{
	struct heading *heading =
		&grid->headings.items[grid->cells.count % grid->headings.count];
	struct cell cell = { .start = grid->text.len }, cut = cell;

	if (span_is(text, "\\N"))
		text = SPAN("NULL");
	while (text.len && cell.width <= CELL_WIDTH && cell.len <= CELL_BYTES) {
		if (cell.width < CELL_WIDTH)
			cut = cell;
		cell.width += move_character(&grid->text, &text);
		cell.len = grid->text.len - cell.start;
	}
	if (cell.width > CELL_WIDTH || cell.len > CELL_BYTES) {
		grid->text.len = cut.start + cut.len;
		buffer_puts(&grid->text, "\u2026");
		cell.len = grid->text.len - cell.start;
		cell.width = cut.width + 1;
	}
	heading->width = MAX(heading->width, cell.width);
	TRY(buffer_check(&grid->text, err));
	return vector_add(&grid->cells, err, cell);
}

static int add_lines(struct grid *grid, struct span text, struct error *err)
{
	while (text.len) {
		struct span line = span_split(&text, '\n');

		for (size_t i = 0; i < grid->headings.count; i++)
			TRY(add_cell(grid, span_split(&line, '\t'), err));
	}
	return 0;
}

static int fill(struct grid *grid, const struct answer *answer,
		const struct line_layout *layout, struct error *err)
{
	SCOPED(scan_text_release) struct scan_text text = { 0 };
	SCOPED(memo_release) const struct scan *scan = NULL;
	struct feed_chunk chunk = { 0 };
	int rc;

	TRY(answer_scan(answer, &scan, err));
	TRY(scan_text_open(&text, memo_hold(scan), layout,
			   &(struct feed_request){ 0 }, err));
	rc = scan_text_header(&chunk, layout, err);
	while (rc > 0 &&
	       (rc = add_lines(grid, buffer_span(&chunk.text), err)) == 0)
		rc = scan_text_next(&text, &chunk, err);
	buffer_release(&chunk.text);
	return rc;
}

static void put_line(struct buffer *out, const struct grid *grid, size_t first)
{
	size_t owed =
		0; /* spaces, which are not written at the end of a line */

	for (size_t i = 0; i < grid->headings.count; i++) {
		const struct heading *heading = &grid->headings.items[i];
		const struct cell *cell = &grid->cells.items[first + i];
		size_t padding = heading->width - cell->width;

		owed += heading->is_number ? padding : 0;
		if (cell->len) {
			buffer_repeat(out, ' ', owed);
			buffer_append(out, grid->text.data + cell->start,
				      cell->len);
			owed = 0;
		}
		owed += GAP + (heading->is_number ? 0 : padding);
	}
	buffer_putc(out, '\n');
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	SCOPED(grid_release) struct grid grid = { 0 };
	struct line_layout layout;

	TRY(answer_open(&answer, subject, err));
	answer.limit = answer.limit == NO_LIMIT ? USUAL_ROWS :
						  MIN(answer.limit, MOST_ROWS);
	layout = answer_layout(&answer, STYLE_TSV);
	layout.style = STYLE_TSV; /* a terminal is no spreadsheet */
	if (layout.lead)
		TRY(vector_add(&grid.headings, err, (struct heading){ 0 }));
	TRY(add_headings(&grid, layout.columns, err));
	TRY(fill(&grid, &answer, &layout, err));
	for (size_t i = 0; i < grid.cells.count; i += grid.headings.count)
		put_line(out, &grid, i);
	return 0;
}

const struct report head_txt = { .depends = DEPENDS_ON_ROWS,
				 .render = render,
				 .is_cheap = cost_reads_data };
