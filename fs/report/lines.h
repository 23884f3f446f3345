/* Rows as lines of CSV, TSV or JSON. */
#pragma once

#include "fs/report/cells.h"
#include "model/scan/notebook.h"

/* The columns that we put first. Each level has those before it too. */
enum line_lead {
	LEAD_NONE,
	LEAD_CHANGE,
	LEAD_COMMIT
};

struct line_layout {
	enum text_style style;
	const struct field *columns; /* a struct */
	enum line_lead lead;
	const struct field *taken_names; /* which those of the lead avoid */
	const struct snapshot *commit;	 /* for LEAD_COMMIT */
};

/* What a line starts with, by its change. */
struct line_starts {
	struct slice of[CHANGE_KINDS];
};

/* Starts zeroed. Once set up, safe from several threads. */
struct line_format {
	enum text_style style;
	size_t column_count;
	size_t cell_count; /* more than that where TSV spreads out a struct */
	bool spreads;
	struct buffer text; /* holds the pieces that follow */
	struct line_starts starts;
	struct slice *before; /* each cell: a separator, and in JSON its key */
	struct slice end;
};

/* Appends the header, or nothing for JSON. */
void lines_put_header(struct buffer *out, const struct line_layout *layout);

MUST_CHECK int line_format_init(struct line_format *format,
				const struct line_layout *layout,
				struct error *err);

/* Adds to its text the starts of another commit's lines. Check that text. */
struct line_starts line_format_add_starts(struct line_format *format,
					  const struct line_layout *layout);

MUST_CHECK int lines_put(const struct line_format *format,
			 const struct scan_rows *rows, struct buffer *out,
			 struct error *err);

/* For a sink that calls lines_put(). A notebook serves only one layout. */
struct note_taker lines_taker(struct notebook *notebook,
			      const struct line_format *format);

void line_format_release(struct line_format *format);
