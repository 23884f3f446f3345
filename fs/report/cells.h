/* A column's values as text, many at a time: the hot path of rows files. */
#pragma once

#include "model/scan/cell.h"
#include "model/scan/row_digest.h"

enum text_style {
	STYLE_CSV,
	STYLE_SPREADSHEET_CSV,
	STYLE_TSV,
	STYLE_SPREADSHEET_TSV,
	STYLE_JSON
};

static inline bool style_is_tsv(enum text_style style)
{
	return style == STYLE_TSV || style == STYLE_SPREADSHEET_TSV;
}

/* The same style, with text that a spreadsheet would run made harmless. */
static inline enum text_style style_for_spreadsheets(enum text_style style)
{
	if (style == STYLE_JSON)
		return style;
	return style_is_tsv(style) ? STYLE_SPREADSHEET_TSV :
				     STYLE_SPREADSHEET_CSV;
}

/* Cell `i` is `slices[i]` of `text`, with BUFFER_SLACK readable after it. */
struct cells {
	const char *text;
	struct slice *slices; /* the caller's, with room for every row */
	struct buffer own;    /* holds the text, unless the column does */
};

struct cells_input {
	const struct projection *node;
	const struct column *column;
	const uint32_t *slots;
	size_t count;
	enum text_style style;
	bool verbatim; /* as cells_are_verbatim() found for the column */
};

/* Whether a string column has nothing that needs quoting or escaping. */
bool cells_are_verbatim(const struct projection *node,
			const struct column *column, enum text_style style);

MUST_CHECK int cells_spell(struct cells *cells, const struct cells_input *in,
			   struct error *err);

/* Appends text as one cell of CSV or TSV. */
void cells_put_text(struct buffer *out, struct span text,
		    enum text_style style);
