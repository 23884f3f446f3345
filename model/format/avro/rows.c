#include "model/format/avro/rows.h"

#include "model/base/vector.h"
#include "model/format/avro/append.h"
#include "model/format/avro/container.h"

/* Blocks are grouped into parts of about this size. */
#define PART_BYTES (2 * MIB)

struct rows_reader {
	struct reader reader;
	struct container head; /* the codec and the marker; no buffers */
	const struct datum_schema *schema;
	VECTOR(uint64_t) starts, offsets; /* of each part, and of the end */
};

struct rows_cursor {
	struct part_cursor cursor;
	struct container container;
	struct libavro_decoder generic;
	struct cursor block;
	uint64_t left_in_block;
	size_t unpacked_bytes; /* of the records in this batch */
};

static const char *unsupported_name(const struct datum_schema *schema)
{
	if (schema->kind == DATUM_UNION)
		return "union";
	return schema->kind == DATUM_ARRAY ?
		       "map without pairs" :
		       "decimal with a scale not from 0 to 38";
}

static int describe(struct field *field, const struct datum_schema *schema,
		    struct arena *arena, struct error *err)
{
	const struct datum_schema *holder = schema =
		datum_schema_unwrap(schema);

	field->type = schema->type;
	if (field->type.kind == TYPE_UNSUPPORTED)
		return field_set_unsupported(field, arena, err, "%s",
					     unsupported_name(schema));
	if (!type_is_nested(field->type))
		return 0;
	if (schema->kind == DATUM_ARRAY && field->type.kind == TYPE_MAP)
		holder = schema->members[0].schema;
	field->children = arena_array(arena, holder->member_count,
				      sizeof(*field->children));
	if (!field->children)
		return error_memory(err);
	field->child_count = holder->member_count;
	for (size_t i = 0; i < holder->member_count; i++) {
		const struct datum_schema_member *member = &holder->members[i];

		field->children[i] = (struct field){ .id = member->id,
						     .name = member->name,
						     .origin = member };
		if (holder != schema)
			field->children[i].name = i ? "value" : "key";
		TRY(describe(&field->children[i], member->schema, arena, err));
	}
	return 0;
}

/* Avro has no index: the only way to count rows is to visit every block. */
static int find_parts(struct rows_reader *r, struct container *c,
		      struct error *err)
{
	uint64_t rows = 0, next_part = 0, count;

	for (;;) {
		bool last = c->offset == c->size;

		if (last || c->offset >= next_part) {
			TRY(vector_add(&r->starts, err, rows));
			TRY(vector_add(&r->offsets, err, c->offset));
			next_part = c->offset + PART_BYTES;
		}
		if (last)
			return 0;
		TRY(container_skip(c, &count, err));
		rows += count;
	}
}

static int open_reader(struct reader *reader, struct error *err)
{
	struct rows_reader *r = (struct rows_reader *)reader;
	SCOPED(container_release) struct container c = { 0 };
	SCOPED(file_release) struct file *view = NULL;

	TRY(file_size(reader->file, &c.size, err));
	TRY(file_expect(reader->file, &(struct file_range){ 0, c.size }, 1,
			&view, err));
	c.file = view;
	TRY(container_open(&c, err));
	TRY(datum_schema_parse(&r->schema, container_header(&c, "avro.schema"),
			       &reader->arena, err));
	reader->root = (struct field){ .id = FIELD_NO_ID, .name = "" };
	TRY(describe(&reader->root, r->schema, &reader->arena, err));
	TRY(find_parts(r, &c, err));
	reader->may_be_cut = true;
	r->head.codec = c.codec;
	memcpy(r->head.sync, c.sync, sizeof(c.sync));
	reader->part_starts = r->starts.items;
	reader->part_count = r->starts.count - 1;
	return 0;
}

static void close_reader(struct reader *reader)
{
	vector_release(&((struct rows_reader *)reader)->starts);
	vector_release(&((struct rows_reader *)reader)->offsets);
}

static int begin_part(struct part_cursor *cursor, const struct reader *reader,
		      size_t part, struct error *err)
{
	const struct rows_reader *r = (const struct rows_reader *)reader;
	struct rows_cursor *c = (struct rows_cursor *)cursor;
	struct file_range range = { r->offsets.items[part],
				    r->offsets.items[part + 1] -
					    r->offsets.items[part] };

	c->container = r->head;
	c->container.offset = range.offset;
	c->container.size = range.offset + range.len;
	TRY(file_expect(reader->file, &range, 1, &c->container.file, err));
	return libavro_decoder_init(&c->generic, r->schema, err);
}

static void end_part(struct part_cursor *cursor)
{
	struct rows_cursor *c = (struct rows_cursor *)cursor;

	libavro_decoder_release(&c->generic);
	container_release(&c->container);
	file_unref(c->container.file);
}

static int next_record(struct rows_cursor *c, struct error *err)
{
	while (!c->left_in_block) {
		struct container_block block;
		int rc = container_next(&c->container, &block, err);

		if (rc <= 0)
			return rc ? rc :
				    error_damaged(err,
						  "changed while it was open");
		c->block = cursor_over(block.records);
		c->left_in_block = block.count;
	}
	c->unpacked_bytes += cursor_left(&c->block);
	TRY(libavro_decoder_read(&c->generic, &c->block, err));
	c->unpacked_bytes -= cursor_left(&c->block);
	if (--c->left_in_block == 0 && cursor_left(&c->block))
		return error_damaged(
			err, "an Avro block holds more than its count says");
	return 0;
}

static int read_rows(struct part_cursor *cursor, size_t rows,
		     struct column *batch, struct error *err)
{
	struct rows_cursor *c = (struct rows_cursor *)cursor;

	c->unpacked_bytes = 0;
	for (size_t i = 0; i < rows && c->unpacked_bytes < HEAVY_BATCH_BYTES;
	     i++) {
		TRY(next_record(c, err));
		TRY(append_datum(batch, cursor->projection, c->generic.schema,
				 &c->generic.record, err));
	}
	return 0;
}

const struct reader_ops rows_reader_ops = {
	.reader_bytes = sizeof(struct rows_reader),
	.cursor_bytes = sizeof(struct rows_cursor),
	.open = open_reader,
	.close = close_reader,
	.begin = begin_part,
	.end = end_part,
	.read = read_rows,
};
