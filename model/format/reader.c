#include "model/format/reader.h"

#include <strings.h>

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/base/stats.h"
#include "model/format/avro/rows.h"
#include "model/format/orc/orc.h"
#include "model/format/parquet/parquet.h"

#define FIRST_BATCH_ROWS 16
#define MAX_BATCH_ROWS 4096
#define BATCH_WEIGHT (512 * KIB)
/* Each column has a cost for each batch, which too few rows would not repay. */
#define COLUMN_WEIGHT KIB

static const struct {
	const char *name;
	const struct reader_ops *ops;
} formats[] = {
	{ "parquet", &parquet_reader_ops },
	{ "avro", &rows_reader_ops },
	{ "orc", &orc_reader_ops },
};

int reader_open_with(struct reader **out, const struct reader_ops *ops,
		     struct file *file, struct error *err)
{
	struct reader *reader = calloc(1, ops->reader_bytes);
	int rc;

	if (!reader)
		return error_memory(err);
	reader->ops = ops;
	reader->file = file_ref(file);
	rc = ops->open(reader, err);
	if (rc == 0 && reader_rows(reader) > LIMIT_FILE_ROWS)
		rc = error_limit(err, "the number of rows", LIMIT_FILE_ROWS);
	if (rc < 0) {
		reader_close(reader);
		return rc;
	}
	*out = reader;
	return 0;
}

int reader_open(struct reader **out, const char *format, struct file *file,
		struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (!strcasecmp(format, formats[i].name))
			return reader_open_with(out, formats[i].ops, file, err);
	return error_set(err, -ENOTSUP, "the file format '%s' is not supported",
			 format);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	if (reader->ops->close)
		reader->ops->close(reader);
	arena_release(&reader->arena);
	file_unref(reader->file);
	free(reader);
}

int part_begin_some(struct part_cursor **out, const struct reader *reader,
		    size_t part, const struct projection *projection,
		    const struct row_ranges *rows, struct error *err)
{
	struct row_range all = reader_part_rows(reader, part);
	struct part_cursor *cursor = calloc(1, reader->ops->cursor_bytes);
	int rc;

	if (!cursor)
		return error_memory(err);
	*cursor = (struct part_cursor){
		.ops = reader->ops,
		.projection = projection,
		.rows = all,
		.expected = rows,
		.rows_left = all.end - all.begin,
		.batch_rows = FIRST_BATCH_ROWS,
	};
	rc = reader->ops->begin(cursor, reader, part, err);
	cursor->expected = NULL;
	if (rc < 0) {
		part_end(cursor);
		return rc;
	}
	*out = cursor;
	return 0;
}

int part_begin(struct part_cursor **out, const struct reader *reader,
	       size_t part, const struct projection *projection,
	       struct error *err)
{
	return part_begin_some(out, reader, part, projection, NULL, err);
}

static int take_shape(struct column *column,
		      const struct projection *projection, struct error *err)
{
	if (column->child_count != projection->child_count) {
		column_release(column);
		column->children = calloc(projection->child_count + 1,
					  sizeof(*column->children));
		if (!column->children)
			return error_memory(err);
		column->child_count = projection->child_count;
	}
	for (size_t i = 0; i < column->child_count; i++)
		TRY(take_shape(&column->children[i], &projection->children[i],
			       err));
	return 0;
}

/* `column` is NULL where the projection is a constant. */
static int check_required(const struct projection *node,
			  const struct column *column, struct error *err)
{
	bool is_present = column ? column->count > 0 : !node->constant.is_null;

	if (column && column->valid.len)
		is_present = memchr(column->valid.data, 1, column->count);
	if (node->lacks && is_present)
		return error_damaged(err,
				     "it lacks the required column '%s', which "
				     "has no default",
				     node->lacks->name);
	for (size_t i = 0; is_present && i < node->child_count; i++)
		if (node->children[i].child_count)
			TRY(check_required(&node->children[i],
					   column && node->children[i].source ?
						   &column->children[i] :
						   NULL,
					   err));
	return 0;
}

static int read_batch(struct part_cursor *cursor, uint64_t most_rows,
		      struct column *batch, struct error *err)
{
	size_t rows = MIN(cursor->batch_rows, most_rows), weight, fitting;

	if (!rows)
		return 0;
	TRY(cancel_check(err));
	column_clear(batch);
	TRY(take_shape(batch, cursor->projection, err));
	if (cursor->ops->fit)
		TRY(cursor->ops->fit(cursor, &rows, err));
	TRY(cursor->ops->read(cursor, rows, batch, err));
	if (!batch->count)
		batch->count = rows;
	cursor->rows_left -= batch->count;
	TRY(check_required(cursor->projection, batch, err));
	stats_add(COUNT_ROWS_DECODED, (int64_t)batch->count);

	/* Grows by steps, as later rows may be larger than the first. */
	weight = MIN(MAX(batch->child_count * COLUMN_WEIGHT, BATCH_WEIGHT),
		     HEAVY_BATCH_BYTES);
	fitting = batch->count * weight / column_weight(batch) + 1;
	cursor->batch_rows =
		MIN(MIN(cursor->batch_rows * 8, MAX_BATCH_ROWS), fitting);
	return 1;
}

int part_next(struct part_cursor *cursor, struct column *batch,
	      struct error *err)
{
	return read_batch(cursor, cursor->rows_left, batch, err);
}

/* What the format cannot skip is read into `batch`, and left there. */
static int skip_to(struct part_cursor *cursor, uint64_t row,
		   struct column *batch, struct error *err)
{
	uint64_t reached = row;

	if (cursor->ops->skip && part_row(cursor) < row) {
		TRY(cursor->ops->skip(cursor, &reached, err));
		cursor->rows_left = cursor->rows.end - reached;
	}
	while (part_row(cursor) < row)
		TRY(read_batch(cursor, row - part_row(cursor), batch, err));
	return 0;
}

int part_next_of(struct part_cursor *cursor, const struct row_ranges *rows,
		 struct column *batch, struct error *err)
{
	size_t i = row_ranges_find(rows, part_row(cursor));
	uint64_t end, furthest;

	if (i == rows->count)
		return 0;
	TRY(skip_to(cursor, rows->items[i].begin, batch, err));
	furthest = part_row(cursor) + cursor->batch_rows;
	end = rows->items[i].end;
	/* A short gap costs less than a further batch would. */
	while (++i < rows->count && rows->items[i].begin < furthest &&
	       rows->items[i].begin - end < cursor->batch_rows / 4)
		end = rows->items[i].end;
	return read_batch(cursor, end - part_row(cursor), batch, err);
}

void part_end(struct part_cursor *cursor)
{
	if (!cursor)
		return;
	if (cursor->ops->end)
		cursor->ops->end(cursor);
	free(cursor);
}
