/*
 * Reads a row group into the shape of a projection. Only leaves are stored, so
 * a struct, list or map takes its nulls and lengths from the first leaf below
 * it, and the others must agree. Planning and reading walk the projection in
 * the same order, which is how each column finds its leaves.
 */
#include "model/format/parquet/parquet.h"

#include "model/format/parquet/index.h"
#include "model/format/parquet/leaf.h"
#include "model/format/parquet/leaf_fit.h"

struct file_ranges {
	struct file_range *items;
	size_t count, capacity;
};

struct parquet_cursor {
	struct part_cursor cursor;
	const struct footer *footer;
	size_t group;
	VECTOR(struct leaf) leaves;
	size_t next_leaf; /* while a batch is read */
	struct leaf_context context;
};

static int plan(struct parquet_cursor *c, const struct projection *projection,
		struct error *err);
static int read_column(struct parquet_cursor *c,
		       const struct projection *projection, size_t rows,
		       struct column *column, struct error *err);

static int parquet_open(struct reader *reader, struct error *err)
{
	struct footer *footer = &((struct parquet_reader *)reader)->footer;

	TRY(footer_read(footer, reader->file, &reader->arena, err));
	reader->root = footer->schema.root;
	reader->part_starts = footer->group_starts.items;
	reader->part_count = footer->group_starts.count - 1;
	return 0;
}

static void parquet_close(struct reader *reader)
{
	footer_release(&((struct parquet_reader *)reader)->footer);
}

static bool has_slices(const struct field *field)
{
	return field->type.kind == TYPE_LIST || field->type.kind == TYPE_MAP;
}

static int add_leaf(struct parquet_cursor *c, size_t index,
		    const struct field *wanted, struct error *err)
{
	const struct origin *origin = c->footer->schema.leaves[index];
	struct chunk chunk;
	struct leaf leaf;
	int rc = footer_chunk(c->footer, c->group, index, &chunk, err);

	if (rc == 0)
		rc = leaf_init(&leaf, origin, wanted, &chunk, err);
	if (rc != 0)
		return origin_blame(origin, rc, err);
	leaf.row = c->cursor.rows.begin;
	if (c->cursor.expected)
		leaf.entries_wanted = leaf.entries_wanted /
				      c->cursor.rows_left *
				      row_ranges_total(c->cursor.expected);
	leaf.pages_build_on_another =
		!trust_pages_apart(c->footer) &&
		chunk_encodings(&chunk) >> ENCODING_DELTA_BYTES & 1;
	return vector_add(&c->leaves, err, leaf);
}

/* For a group of which no leaf is wanted: the smallest gives its levels. */
static int add_leaf_for_levels(struct parquet_cursor *c,
			       const struct origin *group, struct error *err)
{
	size_t best = group->first_leaf, end = best + group->leaf_count;
	uint64_t best_len = UINT64_MAX;

	if (!group->leaf_count)
		return origin_blame(
			group,
			error_set(err, -ENOTSUP,
				  "a group without columns is not supported"),
			err);
	for (size_t i = best; i < end; i++) {
		struct chunk chunk;

		if (footer_chunk(c->footer, c->group, i, &chunk, err) == 0 &&
		    chunk.range.len < best_len) {
			best = i;
			best_len = chunk.range.len;
		}
	}
	return add_leaf(c, best, NULL, err);
}

static int plan_children(struct parquet_cursor *c,
			 const struct projection *parent, struct error *err)
{
	for (size_t i = 0; i < parent->child_count; i++)
		if (parent->children[i].source)
			TRY(plan(c, &parent->children[i], err));
	return 0;
}

static int plan(struct parquet_cursor *c, const struct projection *projection,
		struct error *err)
{
	const struct field *source = projection->source;
	const struct origin *origin = source->origin;
	size_t first = c->leaves.count;

	if (!type_is_nested(source->type))
		return add_leaf(c, origin->first_leaf, projection->field, err);
	TRY(plan_children(c, projection, err));
	return c->leaves.count > first ? 0 :
					 add_leaf_for_levels(c, origin, err);
}

static int read_places(struct parquet_cursor *c, struct file *file,
		       struct error *err)
{
	SCOPED(vector_release) struct file_ranges indexes = { 0 };
	SCOPED(file_release) struct file *view = NULL;

	for (size_t i = 0; i < c->leaves.count; i++)
		TRY(vector_add(&indexes, err,
			       c->leaves.items[i].chunk.offset_index));
	TRY(file_expect(file, indexes.items, indexes.count, &view, err));
	for (size_t i = 0; i < c->leaves.count; i++) {
		struct leaf *leaf = &c->leaves.items[i];

		if (!leaf->pages_build_on_another)
			TRY(page_places_read(&leaf->places, view, &leaf->chunk,
					     c->cursor.rows, err));
	}
	return 0;
}

/* Adds the bytes that a leaf needs for `rows`. */
static int plan_bytes(struct leaf *leaf, const struct row_ranges *rows,
		      struct file_ranges *out, struct error *err)
{
	const struct page_place *places = leaf->places.items;
	struct file_range front = leaf->chunk.range;

	if (!leaf->places.count)
		return vector_add(out, err, leaf->chunk.range);
	front.len = places->bytes.offset - front.offset;
	/* Some indexes count the dictionary in with the first page. */
	leaf->unread_dictionary = front.len ? front : places->bytes;
	if (leaf->wanted)
		TRY(vector_add(out, err, front));
	for (size_t i = 0; i < leaf->places.count; i++)
		if (row_ranges_overlap(rows, places[i].rows))
			TRY(vector_add(out, err, places[i].bytes));
	return 0;
}

static int expect_pages(struct parquet_cursor *c, struct file *file,
			struct error *err)
{
	SCOPED(vector_release) struct file_ranges ranges = { 0 };

	if (!c->leaves.count)
		return 0;
	if (c->cursor.expected)
		TRY(read_places(c, file, err));
	for (size_t i = 0; i < c->leaves.count; i++)
		TRY(plan_bytes(&c->leaves.items[i], c->cursor.expected, &ranges,
			       err));
	return file_expect(file, ranges.items, ranges.count,
			   &c->context.source.file, err);
}

static int parquet_begin(struct part_cursor *cursor,
			 const struct reader *reader, size_t part,
			 struct error *err)
{
	struct parquet_cursor *c = (struct parquet_cursor *)cursor;

	c->footer = footer_of(reader);
	c->group = part;
	TRY(plan_children(c, cursor->projection, err));
	return expect_pages(c, reader->file, err);
}

static void parquet_end(struct part_cursor *cursor)
{
	struct parquet_cursor *c = (struct parquet_cursor *)cursor;

	for (size_t i = 0; i < c->leaves.count; i++)
		leaf_release(&c->leaves.items[i]);
	vector_release(&c->leaves);
	leaf_context_release(&c->context);
}

static int read_leaf(struct parquet_cursor *c, size_t rows,
		     struct column *column, struct error *err)
{
	struct leaf *leaf = &c->leaves.items[c->next_leaf++];
	int rc = leaf_read(leaf, &c->context, rows, column, err);

	if (rc == 0 && rows == c->cursor.rows_left)
		rc = leaf_finish(leaf, &c->context, err);
	return origin_blame(leaf->origin, rc, err);
}

static int check_agreement(const struct field *parent, const struct leaf *a,
			   const struct leaf *b, struct error *err)
{
	const struct origin *origin = parent->origin;
	unsigned items = has_slices(parent);

	if (a == b ||
	    levels_agree(&a->levels, &b->levels, origin->repetition + items,
			 origin->definition + items))
		return 0;
	return origin_blame(
		origin,
		error_damaged(err, "its columns disagree on nulls or lengths"),
		err);
}

static int read_nested(struct parquet_cursor *c,
		       const struct projection *projection, size_t rows,
		       struct column *column, struct error *err)
{
	const struct origin *origin = projection->source->origin;
	const struct leaf *first = &c->leaves.items[c->next_leaf];

	for (size_t i = 0; i < projection->child_count; i++) {
		const struct leaf *leaf = c->leaves.items + c->next_leaf;

		if (!projection->children[i].source)
			continue;
		TRY(read_column(c, &projection->children[i], rows,
				&column->children[i], err));
		TRY(check_agreement(projection->source, first, leaf, err));
	}
	if (first == c->leaves.items + c->next_leaf)
		TRY(read_leaf(c, rows, NULL, err));
	TRY(levels_mark_nulls(&first->levels, origin, column, err));
	if (!has_slices(projection->source))
		return 0;
	return origin_blame(
		origin, levels_slice(&first->levels, origin, column, err), err);
}

static int read_column(struct parquet_cursor *c,
		       const struct projection *projection, size_t rows,
		       struct column *column, struct error *err)
{
	if (type_is_nested(projection->source->type))
		return read_nested(c, projection, rows, column, err);
	return read_leaf(c, rows, column, err);
}

static int parquet_fit(struct part_cursor *cursor, size_t *rows,
		       struct error *err)
{
	struct parquet_cursor *c = (struct parquet_cursor *)cursor;

	for (size_t i = 0; i < c->leaves.count; i++) {
		struct leaf *leaf = &c->leaves.items[i];

		TRY(origin_blame(leaf->origin,
				 leaf_fit(leaf, &c->context, rows, err), err));
	}
	return 0;
}

static int parquet_read(struct part_cursor *cursor, size_t rows,
			struct column *batch, struct error *err)
{
	struct parquet_cursor *c = (struct parquet_cursor *)cursor;
	const struct projection *root = cursor->projection;

	c->next_leaf = 0;
	for (size_t i = 0; i < root->child_count; i++)
		if (root->children[i].source)
			TRY(read_column(c, &root->children[i], rows,
					&batch->children[i], err));
	return 0;
}

static int parquet_skip(struct part_cursor *cursor, uint64_t *row,
			struct error *err)
{
	struct parquet_cursor *c = (struct parquet_cursor *)cursor;

	for (size_t i = 0; i < c->leaves.count; i++) {
		struct leaf *leaf = &c->leaves.items[i];

		TRY(origin_blame(leaf->origin,
				 leaf_skip(leaf, &c->context, *row, err), err));
	}
	return 0;
}

const struct reader_ops parquet_reader_ops = {
	.reader_bytes = sizeof(struct parquet_reader),
	.cursor_bytes = sizeof(struct parquet_cursor),
	.open = parquet_open,
	.close = parquet_close,
	.begin = parquet_begin,
	.end = parquet_end,
	.fit = parquet_fit,
	.read = parquet_read,
	.skip = parquet_skip,
	.index = &parquet_index_ops,
};
