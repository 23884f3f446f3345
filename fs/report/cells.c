#include "fs/report/cells.h"

#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/base/limits.h"
#include "model/types/value_text.h"

/* A dictionary's entries as cells, followed by their text. */
struct spelled {
	struct slice null;
	size_t count;
	struct slice slices[];
};

static struct span null_text(enum text_style style)
{
	if (style == STYLE_JSON)
		return SPAN("null");
	return style_is_tsv(style) ? SPAN("\\N") : SPAN("");
}

static void put_escaped(struct buffer *out, struct span text,
			enum text_style style)
{
	if (style_is_tsv(style))
		escape_line(out, text);
	else
		escape_csv(out, text);
}

/* In TSV, a spreadsheet takes a leading quote off, and runs what follows. */
static bool needs_guard(struct span text, enum text_style style)
{
	if (!text.len || !text.data[0])
		return false;
	if (style == STYLE_SPREADSHEET_TSV && text.data[0] == '"')
		return true;
	return (style == STYLE_SPREADSHEET_CSV ||
		style == STYLE_SPREADSHEET_TSV) &&
	       strchr("=+-@\t\r", text.data[0]);
}

void cells_put_text(struct buffer *out, struct span text, enum text_style style)
{
	SCOPED(buffer_release) struct buffer guarded = { 0 };

	if (needs_guard(text, style)) {
		buffer_putc(&guarded, '\'');
		buffer_put(&guarded, text);
		out->failed |= guarded.failed;
		text = buffer_span(&guarded);
	}
	put_escaped(out, text, style);
}

/* A variant that holds a string is spelled as that string. */
static void put_variant_cell(struct buffer *out, struct span json,
			     enum text_style style)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	const char *digits;

	if (span_is(json, "null")) {
		buffer_put(out, null_text(style));
		return;
	}
	jscan_put_text(&text, json);
	out->failed |= text.failed;
	/* A negative number is no formula, though JSON quotes a decimal. */
	digits = buffer_text(&text) + (text.len > 0);
	if (span_starts(buffer_span(&text), SPAN("-")) &&
	    (!jscan_is_string(json) ||
	     (*digits && !digits[strspn(digits, "0123456789.")])))
		put_escaped(out, buffer_span(&text), style);
	else
		cells_put_text(out, buffer_span(&text), style);
}

/* Any one cell. The loops below do the common ones faster. */
static int put_cell(struct buffer *out, const struct cells_input *in,
		    size_t slot, struct buffer *scratch, struct error *err)
{
	struct type type = in->node->field->type;

	if (in->style == STYLE_JSON)
		return cell_put_json(out, in->node, in->column, slot, err);
	if (cell_is_null(in->node, in->column, slot)) {
		buffer_put(out, null_text(in->style));
		return 0;
	}
	if (type.kind == TYPE_STRING) {
		cells_put_text(out,
			       cell_value(in->node, in->column, slot).bytes,
			       in->style);
		return 0;
	}
	scratch->len = 0;
	if (type_is_nested(type))
		TRY(cell_put_json(scratch, in->node, in->column, slot, err));
	else
		TRY(value_text_plain(scratch, type,
				     cell_value(in->node, in->column, slot),
				     err));
	TRY(buffer_check(scratch, err));
	if (type.kind == TYPE_VARIANT)
		put_variant_cell(out, buffer_span(scratch), in->style);
	else
		put_escaped(out, buffer_span(scratch), in->style);
	return 0;
}

static int spell_any(struct cells *cells, const struct cells_input *in,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer scratch = { 0 };

	for (size_t i = 0; i < in->count; i++) {
		size_t start = cells->own.len;

		if (i && !in->node->source && !in->column->valid.len) {
			cells->slices[i] = cells->slices[0];
			continue;
		}
		TRY(put_cell(&cells->own, in, in->slots[i], &scratch, err));
		if (cells->own.len > LIMIT_BATCH_BYTES)
			return error_limit(err, "the text of one batch",
					   LIMIT_BATCH_BYTES);
		cells->slices[i] =
			(struct slice){ (uint32_t)start,
					(uint32_t)(cells->own.len - start) };
	}
	return 0;
}

static inline char *write_real(char *at, double real, bool single, bool json)
{
	bool quoted = json && !isfinite(real);

	*at = '"';
	at = value_text_real(at + quoted, real, single);
	*at = '"';
	return at + quoted;
}

/* What the loops below are compiled for, each on its own. */
enum word_kind {
	WORD_INTEGER,
	WORD_DECIMAL,
	WORD_REAL,
	WORD_MICROS,
	WORD_NANOS
};

/* Inlined with a constant `kind`. */
static inline __attribute__((always_inline)) void
spell_words(struct cells *cells, const struct cells_input *in,
	    enum word_kind kind)
{
	const bool json = in->style == STYLE_JSON;
	const bool quoted = json && kind != WORD_INTEGER && kind != WORD_REAL;
	const struct type type = in->node->field->type;
	const int64_t *integers = buffer_items(&in->column->values);
	const double *reals = buffer_items(&in->column->values);
	const char *valid =
		in->column->valid.len ? in->column->valid.data : NULL;
	const uint32_t *slots = in->slots;
	struct slice *slices = cells->slices;
	const struct span null = null_text(in->style);
	char *const text = cells->own.data,
		    *start = mempcpy(text, null.data, null.len);
	struct value_text_day day = { 0 };

	/* A null slot holds zero, and spelling it beats a missed branch. */
	for (size_t i = 0, count = in->count; i < count; i++) {
		const size_t slot = slots[i];
		const uint32_t present =
			valid ? 0 - (uint32_t)valid[slot] : UINT32_MAX;
		const int64_t integer = kind == WORD_REAL ? 0 : integers[slot];
		char *at = start + quoted;

		*start = '"';
		if (kind == WORD_INTEGER)
			at = digits_signed(at, integer);
		else if (kind == WORD_DECIMAL)
			at = digits_decimal(at, integer, type.scale);
		else if (kind == WORD_REAL)
			at = write_real(at, reals[slot],
					type.kind == TYPE_FLOAT, json);
		else if (present)
			at = value_text_timestamp(
				at, integer, kind == WORD_NANOS,
				type.kind == TYPE_TIMESTAMPTZ, &day);
		if (quoted)
			*at++ = '"';
		slices[i] = (struct slice){ (uint32_t)(start - text) & present,
					    ((uint32_t)(at - start) & present) |
						    ((uint32_t)null.len &
						     ~present) };
		start = at;
	}
	cells->own.len = (size_t)(start - text);
}

/* Gives 1 if it has done the column. */
static int spell_numbers(struct cells *cells, const struct cells_input *in,
			 struct error *err)
{
	struct type type = in->node->field->type;

	if (!buffer_reserve(&cells->own, (in->count + 1) * DIGITS_MAX))
		return error_memory(err);
	if (type.kind == TYPE_INT || type.kind == TYPE_LONG)
		spell_words(cells, in, WORD_INTEGER);
	else if (type.kind == TYPE_DECIMAL &&
		 type_held_as(type) == HELD_INTEGER)
		spell_words(cells, in, WORD_DECIMAL);
	else if (type_held_as(type) == HELD_REAL)
		spell_words(cells, in, WORD_REAL);
	else if (type_is_timestamp(type) && type.scale == 9)
		spell_words(cells, in, WORD_NANOS);
	else if (type_is_timestamp(type))
		spell_words(cells, in, WORD_MICROS);
	else
		return 0;
	return 1;
}

bool cells_are_verbatim(const struct projection *node,
			const struct column *column, enum text_style style)
{
	struct span all = buffer_span(&column->bytes);
	size_t empty = 0;

	if (!node->source || node->field->type.kind != TYPE_STRING ||
	    column->dictionary || style == STYLE_SPREADSHEET_CSV ||
	    style == STYLE_SPREADSHEET_TSV)
		return false;
	if (style == STYLE_JSON)
		return text_is_plain_json(all);
	if (style == STYLE_TSV)
		return !column->valid.len && all.len && text_is_plain_json(all);
	for (size_t i = 0; i < column->count; i++)
		empty += !column_slice(column, i).len &&
			 !column_is_null(column, i);
	return !empty && all.len && text_is_plain_csv(all);
}

static void spell_verbatim(struct cells *cells, const struct cells_input *in)
{
	if (in->style != STYLE_JSON) {
		cells->text = in->column->bytes.data;
		for (size_t i = 0; i < in->count; i++)
			cells->slices[i] =
				column_slice(in->column, in->slots[i]);
		return;
	}
	for (size_t i = 0; i < in->count; i++) {
		bool is_null = column_is_null(in->column, in->slots[i]);
		/* With n and l for its quotes, null takes the same path. */
		struct span text =
			is_null ? SPAN("ul") :
				  column_span(in->column, in->slots[i]);
		char *room;

		cells->slices[i] = (struct slice){ (uint32_t)cells->own.len,
						   (uint32_t)text.len + 2 };
		room = buffer_extend(&cells->own, text.len + 2);
		if (!room)
			return;
		room[0] = is_null ? 'n' : '"';
		*(char *)mempcpy(room + 1, text.data, text.len) =
			is_null ? 'l' : '"';
	}
}

static int spell_entries(struct spelled **out,
			 const struct cells_input *of_column, struct error *err)
{
	SCOPED(buffer_release) struct buffer slots = { 0 };
	SCOPED(buffer_release) struct buffer all = { 0 };
	struct cells_input in = { of_column->node,
				  &of_column->column->dictionary->entries,
				  .style = of_column->style };
	size_t head_bytes = sizeof(struct spelled) +
			    in.column->count * sizeof(struct slice);
	struct spelled *head = buffer_extend(&all, head_bytes);
	struct cells cells = { 0 };
	struct row_set rows;
	int rc;

	if (!head)
		return error_memory(err);
	TRY(row_set_of_all(&rows, in.node, in.column, &slots, err));
	in.slots = rows.slots;
	in.count = head->count = rows.count;
	cells.slices = head->slices;
	rc = cells_spell(&cells, &in, err);
	head->null = (struct slice){ (uint32_t)cells.own.len,
				     (uint32_t)null_text(in.style).len };
	buffer_put(&all, buffer_span(&cells.own));
	buffer_put(&all, null_text(in.style));
	buffer_release(&cells.own);
	TRY(rc);
	*out = (struct spelled *)buffer_detach(&all);
	return *out ? 0 : error_memory(err);
}

/* One scan has one style, so a dictionary needs only one spelling. */
static int spell_codes(struct cells *cells, const struct cells_input *in,
		       struct error *err)
{
	struct dictionary *dictionary = in->column->dictionary;
	const uint64_t *codes = buffer_items(&in->column->values);
	struct spelled *spelled = dictionary->spelled;
	void *first = NULL;

	if (!spelled) {
		TRY(spell_entries(&spelled, in, err));
		if (!atomic_compare_exchange_strong(&dictionary->spelled,
						    &first, spelled)) {
			free(spelled);
			spelled = first;
		}
	}
	cells->text = (const char *)(spelled->slices + spelled->count);
	for (size_t i = 0; !in->column->valid.len && i < in->count; i++)
		cells->slices[i] = spelled->slices[codes[in->slots[i]]];
	for (size_t i = 0; in->column->valid.len && i < in->count; i++) {
		const struct slice *choice[] = {
			&spelled->null, &spelled->slices[codes[in->slots[i]]]
		};

		cells->slices[i] =
			*choice[(size_t)in->column->valid.data[in->slots[i]]];
	}
	return 0;
}

int cells_spell(struct cells *cells, const struct cells_input *in,
		struct error *err)
{
	int done = 0;

	cells->own.len = 0;
	cells->text = NULL;
	if (in->node->source && in->column->dictionary)
		return spell_codes(cells, in, err);
	if (in->verbatim)
		spell_verbatim(cells, in);
	else if (in->node->source)
		done = spell_numbers(cells, in, err);
	TRY(done);
	if (!done && !in->verbatim)
		TRY(spell_any(cells, in, err));
	if (!cells->text) {
		buffer_reserve(&cells->own, 0); /* for the slack */
		cells->text = cells->own.data;
	}
	return buffer_check(&cells->own, err);
}
