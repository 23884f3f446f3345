/*
 * Reading a data file of any format into columns.
 *
 * A reader says what the file holds, as a tree of fields, and cuts its rows
 * into parts (row groups, stripes) that can be read at the same time. The
 * caller matches that tree against the table's, and hands back a projection.
 * Errors give the cause alone: the caller adds the file's name.
 */
#pragma once

#include "model/format/row_ranges.h"
#include "model/io/file.h"
#include "model/types/column.h"

/* Where one wanted column comes from. A batch has this same shape. */
struct projection {
	/* What the column must hold. Readers convert with column_convert(). */
	const struct field *field;
	/*
	 * The file's field, which is a child of the parent's `source`; two
	 * projections may share one. If NULL, the reader leaves the column
	 * empty, and every slot stands for `constant`. Otherwise the caller
	 * has checked that its type, never unknown or unsupported, can be read
	 * as the field's.
	 */
	const struct field *source;
	/* For a list or map its JSON; for a struct only whether it is null. */
	struct value constant;
	/* As the field's; for a variant, as its source's, types and all. */
	struct projection *children;
	size_t child_count;
	/*
	 * Of a struct: a required member that has no value, so it must be null.
	 */
	const struct field *lacks;
};

struct reader {
	const struct reader_ops *ops;
	struct file *file;  /* a reference, kept by reader_open() */
	struct arena arena; /* freed by reader_close() */
	struct field root;  /* a struct */
	/* The first row of each part, and then the number of rows. */
	const uint64_t *part_starts;
	size_t part_count;
	bool may_be_cut; /* the format has no footer to show that it is whole */
};

/* What a batch may weigh when its rows are larger than those before. */
#define HEAVY_BATCH_BYTES (8 * MIB)

/* One thread at a time may use a part's cursor. */
struct part_cursor {
	const struct reader_ops *ops;
	/* Kept by reader.c. */
	const struct projection *projection;
	struct row_range rows; /* the part's, in the file */
	/* During begin(): the only rows to be read, or NULL for all. */
	const struct row_ranges *expected;
	uint64_t rows_left;
	size_t batch_rows;
};

struct reader_ops {
	/* The sizes of the format's own structs, which start with ours. */
	size_t reader_bytes;
	size_t cursor_bytes;

	/* Each pair fills a zeroed struct, and ends it even after failure. */
	int (*open)(struct reader *reader, struct error *err);
	void (*close)(struct reader *reader);
	/* Called from several threads, so must not change the reader. */
	int (*begin)(struct part_cursor *cursor, const struct reader *reader,
		     size_t part, struct error *err);
	void (*end)(struct part_cursor *cursor);

	/*
	 * Optional. Lowers *rows, but not to 0, where so many could be far
	 * larger than what the format must unpack anyway.
	 */
	int (*fit)(struct part_cursor *cursor, size_t *rows, struct error *err);
	/*
	 * Fills an empty batch, shaped as the projection, with the next `rows`
	 * rows, which the part is recorded to have. `rows_left` still counts
	 * them. A format without fit() may stop early, and set the batch's
	 * count.
	 */
	int (*read)(struct part_cursor *cursor, size_t rows,
		    struct column *batch, struct error *err);
	/*
	 * Optional. Moves on to *row, a later one of the part, or else as near
	 * to it as it can get cheaply, and lowers *row to that.
	 */
	int (*skip)(struct part_cursor *cursor, uint64_t *row,
		    struct error *err);

	const struct part_index_ops *index; /* optional: see part_index.h */
};

/* `format` is as manifests record it: parquet, avro or orc in any case. */
MUST_CHECK int reader_open(struct reader **out, const char *format,
			   struct file *file, struct error *err);
MUST_CHECK int reader_open_with(struct reader **out,
				const struct reader_ops *ops, struct file *file,
				struct error *err);
void reader_close(struct reader *reader);
DEFINE_RELEASE(reader_release, struct reader, reader_close)

static inline uint64_t reader_rows(const struct reader *reader)
{
	return reader->part_starts[reader->part_count];
}

static inline struct row_range reader_part_rows(const struct reader *reader,
						size_t part)
{
	return (struct row_range){ reader->part_starts[part],
				   reader->part_starts[part + 1] };
}

/* The row of the file that comes next. */
static inline uint64_t part_row(const struct part_cursor *cursor)
{
	return cursor->rows.end - cursor->rows_left;
}

/* The reader and the projection must outlive the cursor. */
MUST_CHECK int part_begin(struct part_cursor **out, const struct reader *reader,
			  size_t part, const struct projection *projection,
			  struct error *err);

/* Gets ready to skip, and fetches only what `rows`, of this part, need. */
MUST_CHECK int part_begin_some(struct part_cursor **out,
			       const struct reader *reader, size_t part,
			       const struct projection *projection,
			       const struct row_ranges *rows,
			       struct error *err);

/*
 * Replaces `batch` by the next rows: a few at first, and then as many as suit
 * the processor's cache. Gives 1, or 0 at the end of the part.
 */
MUST_CHECK int part_next(struct part_cursor *cursor, struct column *batch,
			 struct error *err);

/*
 * As part_next(), but skips to the next of `rows`, and gives 0 if there is
 * none. The batch ends at part_row(), and has no gap: where that is quicker
 * than skipping, it holds rows that were not asked for.
 */
MUST_CHECK int part_next_of(struct part_cursor *cursor,
			    const struct row_ranges *rows, struct column *batch,
			    struct error *err);

void part_end(struct part_cursor *cursor);
DEFINE_RELEASE(part_release, struct part_cursor, part_end)
