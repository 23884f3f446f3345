/* Lines of tab-separated values, a cell at a time. */
#pragma once

#include "fs/report/cells.h"
#include "fs/report/humanize.h"

/* Appends a line of column names, which are given with spaces between. */
void tsv_header(struct buffer *out, const char *names);

/* Each appends a TSV cell, empty for what is unknown, and a tab. */
void tsv_text(struct buffer *out, struct span text);
void tsv_json_text(struct buffer *out, struct span json);
void tsv_count(struct buffer *out, int64_t count);
void tsv_id(struct buffer *out, int128_t snapshot_id);
void tsv_time(struct buffer *out, int64_t time_ms);
/* A value of a row, as rows.tsv spells it in that style, unless it is null. */
MUST_CHECK int tsv_value(struct buffer *out, struct type type,
			 struct value value, enum text_style style,
			 struct error *err);
/* Turns the last tab into the end of the line. */
void tsv_end(struct buffer *out);
