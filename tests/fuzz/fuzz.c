#include "tests/fuzz/fuzz.h"

#include "fs/report/lines.h"
#include "fs/report/report.h"
#include "model/format/part_index.h"
#include "model/scan/projection.h"

/* A few bytes can rightly stand for billions of rows. */
#define MOST_BATCHES 6

static struct span list_bytes, manifest_bytes;

static int file_of(struct span bytes, struct file **out, struct error *err)
{
	struct buffer copy = { 0 };

	buffer_put(&copy, bytes);
	return file_from_memory(out, &copy, err);
}

/* A table's column for a file's: ids and units as a table would have them. */
static bool want(struct field *out, const struct field *held, int32_t *next_id,
		 struct arena *arena)
{
	*out = (struct field){ .id = held->id == FIELD_NO_ID ? --*next_id :
							       held->id,
			       .name = held->name,
			       .type = held->type };
	if (held->type.kind == TYPE_TIME || type_is_timestamp(held->type))
		out->type.scale =
			held->type.kind != TYPE_TIME && held->type.scale == 9 ?
				9 :
				6;
	if (held->type.kind == TYPE_UNSUPPORTED)
		out->type.kind = TYPE_UNKNOWN;
	if (held->type.kind == TYPE_STRUCT && field_child(held, "metadata") &&
	    *held->name)
		out->type.kind = TYPE_VARIANT;
	out->child_count = out->type.kind == TYPE_MAP	  ? 2 :
			   out->type.kind == TYPE_VARIANT ? 0 :
							    held->child_count;
	out->children =
		arena_array(arena, out->child_count, sizeof(*out->children));
	for (size_t i = 0; out->children && i < out->child_count; i++)
		if (!want(&out->children[i],
			  &held->children[MIN(i, held->child_count - 1)],
			  next_id, arena))
			return false;
	return out->children;
}

static int use_batch(const struct projection *projection,
		     const struct column *batch, enum text_style style,
		     struct error *err)
{
	SCOPED(line_format_release) struct line_format format = { 0 };
	SCOPED(buffer_release) struct buffer slots = { 0 };
	SCOPED(buffer_release) struct buffer scratch = { 0 };
	SCOPED(buffer_release) struct buffer out = { 0 };
	struct scan_rows rows = { .scratch = &scratch };

	TRY(row_set_of_all(&rows.rows, projection, batch, &slots, err));
	TRY(line_format_init(
		&format,
		&(struct line_layout){ .style = style,
				       .columns = projection->field },
		err));
	TRY(lines_put(&format, &rows, &out, err));
	return row_digest(&rows.rows,
			  (struct row_key){ NULL, projection->child_count },
			  &out, err);
}

/* Asks all that can be asked of each column that is outside lists and maps. */
static int read_index(struct part_index *index, const struct projection *node,
		      struct error *err)
{
	SCOPED(vector_release) struct page_list pages = { 0 };
	SCOPED(vector_release) struct row_ranges rows = { 0 };
	struct value value = { .integer = 1 };
	struct dictionary *dictionary;
	struct bounds bounds;

	if (node->field->type.kind == TYPE_STRUCT)
		for (size_t i = 0; i < node->child_count; i++)
			TRY(read_index(index, &node->children[i], err));
	if (!node->source || type_is_nested(node->field->type))
		return 0;
	TRY(part_index_bounds(index, node, &bounds, err));
	TRY(part_index_pages(index, node, &pages, err));
	TRY(part_index_dictionary(index, node, &dictionary, err));
	dictionary_unref(dictionary);
	if (type_held_as(node->field->type) == HELD_BYTES)
		value.bytes = SPAN("nine long");
	TRY(row_ranges_add(&rows, index->rows, err));
	return part_index_find(index, node,
			       bounds.has_lower ? &bounds.lower : &value, 1,
			       &rows, err);
}

/* Reads the first part's index, and then a few of its rows. */
static int read_some(struct reader *reader, const struct projection *projection,
		     struct error *err)
{
	SCOPED(part_index_release) struct part_index *index = NULL;
	SCOPED(part_release) struct part_cursor *cursor = NULL;
	SCOPED(vector_release) struct row_ranges rows = { 0 };
	SCOPED(column_release) struct column batch = { 0 };
	int rc;

	TRY(part_index_prepare(reader, err));
	TRY(part_index_new(&index, reader, 0, err));
	TRY(read_index(index, projection, err));
	for (uint64_t row = 1; row < MIN(index->rows.end, 500);
	     row = row * 3 + 4)
		TRY(row_ranges_add(&rows, (struct row_range){ row, row + 1 },
				   err));
	TRY(part_begin_some(&cursor, reader, 0, projection, &rows, err));
	while ((rc = part_next_of(cursor, &rows, &batch, err)) > 0)
		TRY(use_batch(projection, &batch, STYLE_JSON, err));
	return rc;
}

static int read_rows(const char *format, struct span bytes, struct error *err)
{
	static const struct partition nowhere;
	static const struct schema empty;
	static const struct table_context context = { .current_schema =
							      &empty };
	static const struct manifest_entry entry = { .partition = &nowhere };
	SCOPED(file_release) struct file *file = NULL;
	SCOPED(reader_release) struct reader *reader = NULL;
	SCOPED(column_release) struct column batch = { 0 };
	struct projection projection;
	struct field wanted;
	int32_t next_id = INT32_MAX;
	int batches = 0;

	TRY(file_of(bytes, &file, err));
	TRY(reader_open(&reader, format, file, err));
	if (!want(&wanted, &reader->root, &next_id, &reader->arena))
		return 0;
	TRY(projection_build(&projection, &wanted, &reader->root, &context,
			     &entry, &reader->arena, err));
	if (reader->ops->index && reader->part_count &&
	    read_some(reader, &projection, err) < 0 && !*err->message)
		abort();
	for (size_t part = 0; part < MIN(reader->part_count, MOST_BATCHES);
	     part++) {
		SCOPED(part_release) struct part_cursor *cursor = NULL;

		TRY(part_begin(&cursor, reader, part, &projection, err));
		while (batches++ < MOST_BATCHES &&
		       part_next(cursor, &batch, err) > 0)
			TRY(use_batch(&projection, &batch,
				      (enum text_style)(bytes.len % 3), err));
	}
	return 0;
}

void fuzz_data_file(const char *format, struct span bytes)
{
	struct error err = { "" };

	if (read_rows(format, bytes, &err) < 0 && !*err.message)
		abort();
}

static int open_in_memory(struct storage *storage, const char *location,
			  struct file **out, struct error *err)
{
	(void)storage;
	return file_of(span_ends(span_of(location), SPAN(".list")) ?
			       list_bytes :
			       manifest_bytes,
		       out, err);
}

static int stat_in_memory(struct storage *storage, const char *location,
			  struct file_status *out, struct buffer *real,
			  struct error *err)
{
	(void)storage, (void)location, (void)out, (void)real;
	return error_set(err, -ENODATA, "missing from storage");
}

bool fuzz_table_open(struct fuzz_table *table, struct span json,
		     struct span list, struct span manifest)
{
	static const struct storage_ops ops = { .open = open_in_memory,
						.stat = stat_in_memory };
	static struct storage storage = { &ops, 1 };
	SCOPED(file_release) struct file *file = NULL;
	struct metadata_origin origin = { { &table->env },
					  "/t/metadata/v1.metadata.json",
					  .reason = "",
					  .in_place = true };
	struct error err;

	list_bytes = list;
	manifest_bytes = manifest;
	table->env =
		(struct environment){ .threads = 1, .memory_bytes = 64 * MIB };
	if (environment_start(&table->env, &err) < 0 ||
	    file_of(json, &file, &err) < 0)
		abort();
	storage_unref(table->env.local);
	table->env.local = storage_ref(&storage);
	origin.content = file;
	return metadata_load(&table->metadata, &origin, NULL, &err) == 0;
}

void fuzz_table_render(struct fuzz_table *table, const struct report *report,
		       const struct snapshot *snapshot, const char *manifest)
{
	const struct subject subject = {
		.env = &table->env,
		.metadata = table->metadata,
		.context = table->metadata->context,
		.snapshot = (struct snapshot *)snapshot,
		.manifest = manifest,
	};
	SCOPED(feed_release) struct feed *feed = NULL;
	struct feed_chunk chunk = { 0 };
	struct error err = { "" };
	int rc = report->open ?
			 report->open(&feed,
				      &(struct feed_request){ &subject,
							      report->variant },
				      &err) :
			 report->render(&subject, &chunk.text, &err);

	while (feed && rc >= 0 && (rc = feed->next(feed, &chunk, &err)) > 0)
		continue;
	/* The size protocol relies on every file ending in a newline. */
	if (rc < 0 ? !*err.message :
		     !feed && chunk.text.len &&
			     !span_ends(buffer_span(&chunk.text), SPAN("\n")))
		abort();
	buffer_release(&chunk.text);
}

void fuzz_table_release(struct fuzz_table *table)
{
	metadata_unref(table->metadata);
	environment_release(&table->env);
}
