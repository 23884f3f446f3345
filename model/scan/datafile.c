#include "model/scan/datafile.h"

#include <inttypes.h>

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/format/puffin.h"
#include "model/scan/projection.h"

#define FILE_COST_BYTES (32 * KIB)
#define ROW_COST_BYTES 80

static struct field position_columns[] = {
	{ .id = DELETE_FILE_PATH_ID,
	  .name = "file_path",
	  .type = { TYPE_STRING } },
	{ .id = DELETE_POS_ID, .name = "pos", .type = { TYPE_LONG } },
};

const struct field datafile_position_columns = {
	.id = FIELD_NO_ID,
	.name = "",
	.type = { TYPE_STRUCT },
	.children = position_columns,
	.child_count = COUNT_OF(position_columns),
};

/* By offset and length alone, as some writers leave out Puffin's framing. */
static int open_vector(struct datafile *file, struct file *puffin,
		       struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	SCOPED(file_release) struct file *blob = NULL;
	const struct delete_target *target = file->entry->target;

	if ((uint64_t)target->size_bytes > LIMIT_BLOCK_BYTES)
		return error_limit(err, "a deletion vector's size",
				   LIMIT_BLOCK_BYTES);
	TRY(file_read_append(puffin, (uint64_t)target->offset,
			     (size_t)target->size_bytes, &bytes, err));
	TRY(file_from_memory(&blob, &bytes, err));
	return reader_open_with(&file->reader, &puffin_vector_ops, blob, err);
}

static int open_reader(struct datafile *file,
		       const struct table_context *context, struct error *err)
{
	SCOPED(file_release) struct file *raw = NULL;
	const struct manifest_entry *entry = file->entry;

	TRY(file_io_open(&context->io, buffer_text(&file->location), &raw,
			 err));
	raw->likely_size = (uint64_t)MAX(entry->size_bytes, 0);
	if (manifest_entry_is_vector(entry))
		return open_vector(file, raw, err);
	/* The search for a footer would read as much, and each page again. */
	if (raw->size <= SMALL_FILE_BYTES)
		TRY(file_load(&raw, err));
	TRY(reader_open(&file->reader, entry->format, raw, err));
	/* Either number alone is often just wrong; both mean a cut. */
	if ((int64_t)raw->size < entry->size_bytes &&
	    (int64_t)reader_rows(file->reader) < entry->record_count &&
	    file->reader->may_be_cut)
		return error_damaged(
			err, "cut short: %" PRIu64 " of %" PRId64 " rows",
			reader_rows(file->reader), entry->record_count);
	return 0;
}

/* A delete column that read as null would delete the wrong rows, or none. */
static int check_complete(const struct projection *node, struct error *err)
{
	if (!node->source)
		return error_damaged(err, "it lacks the column '%s'",
				     node->field->name);
	for (size_t i = 0; i < node->child_count; i++)
		TRY(check_complete(&node->children[i], err));
	return 0;
}

static int open_file(struct datafile *file, const struct table_context *context,
		     const struct field *wanted, struct error *err)
{
	const struct manifest_entry *entry = file->entry;

	TRY(open_reader(file, context, err));
	TRY(projection_build(&file->projection, wanted, &file->reader->root,
			     context, entry, &file->arena, err));
	if (manifest_entry_is_vector(entry))
		file->projection.children[0].constant =
			(struct value){ .bytes = entry->target->data_file };
	else if (entry->content != CONTENT_DATA)
		return check_complete(&file->projection, err);
	return 0;
}

/* What it takes to read the file. Small files and tiny rows are not free. */
static uint64_t cost_bytes(const struct manifest_entry *entry)
{
	uint64_t rows = MIN((uint64_t)entry->record_count, UINT32_MAX);

	if (manifest_entry_is_vector(entry))
		return FILE_COST_BYTES;
	return FILE_COST_BYTES +
	       MAX((uint64_t)MAX(entry->size_bytes, 0), rows * ROW_COST_BYTES);
}

int datafile_open(struct datafile *file, const struct table_context *context,
		  const struct manifest_entry *entry,
		  const struct field *wanted, struct error *err)
{
	file->entry = entry;
	TRY(cancel_spend(cost_bytes(entry), err));
	TRY(locator_resolve(&context->locator, manifest_entry_path(entry),
			    &file->location, err));
	return datafile_blame(file, open_file(file, context, wanted, err), err);
}

int datafile_blame(const struct datafile *file, int rc, struct error *err)
{
	return error_wrap(err, rc, "%s file %.*s",
			  file->entry->content == CONTENT_DATA ? "data" :
								 "delete",
			  SPAN_ARG(buffer_span(&file->location)));
}

int datafile_read(const struct datafile *file,
		  int (*visit)(void *context, const struct datafile *file,
			       const struct column *batch, struct error *err),
		  void *context, struct error *err)
{
	SCOPED(column_release) struct column batch = { 0 };
	int rc = 0;

	for (size_t part = 0; rc >= 0 && part < file->reader->part_count;
	     part++) {
		SCOPED(part_release) struct part_cursor *cursor = NULL;

		rc = part_begin(&cursor, file->reader, part, &file->projection,
				err);
		while (rc >= 0 && (rc = part_next(cursor, &batch, err)) > 0)
			rc = visit(context, file, &batch, err);
	}
	return datafile_blame(file, rc, err);
}

void datafile_release(struct datafile *file)
{
	reader_close(file->reader);
	buffer_release(&file->location);
	arena_release(&file->arena);
}
