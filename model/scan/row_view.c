#include "model/scan/row_view.h"

#include <assert.h>

#include "model/filter/column_name.h"
#include "model/scan/cell.h"
#include "model/scan/stored_entry.h"

/* A column of the batch, and the structs that hold it. */
struct member {
	const struct projection *node;
	const struct column *column;
	const struct member *holder; /* NULL at the top */
};

static struct member child_of(const struct member *holder, size_t index)
{
	return (struct member){ &holder->node->children[index],
				&holder->column->children[index], holder };
}

static struct member top_member(const struct row_set *rows, size_t index)
{
	return (struct member){ &rows->projection->children[index],
				&rows->batch->children[index] };
}

/* Adds an empty column, and gives the storage that is its own. */
static int add_column(struct row_view *view, struct projection node,
		      struct column **own, struct error *err)
{
	if (view->made.count == view->nodes.count)
		TRY(vector_add(&view->made, err, (struct column){ 0 }));
	*own = &view->made.items[view->nodes.count];
	column_clear(*own);
	TRY(vector_add(&view->nodes, err, node));
	return vector_add(&view->columns, err, **own);
}

static struct column *last_column(struct row_view *view)
{
	return &view->columns.items[view->columns.count - 1];
}

static bool may_be_null(const struct member *m)
{
	return m && (m->column->valid.len ||
		     (!m->node->source && m->node->constant.is_null) ||
		     may_be_null(m->holder));
}

/* A member of a null struct is null, even if it is a constant. */
static int add_member(struct row_view *view, const struct field *field,
		      const struct member *member, size_t rows,
		      struct error *err)
{
	struct projection node = *member->node;
	struct column *own;
	char *valid;

	node.field = field;
	TRY(add_column(view, node, &own, err));
	*last_column(view) = *member->column;
	last_column(view)->count = rows;
	if (!may_be_null(member->holder))
		return 0;
	valid = buffer_resize(&own->valid, rows);
	if (!valid)
		return error_memory(err);
	memset(valid, 1, rows);
	for (const struct member *m = member; m; m = m->holder)
		for (size_t i = 0; i < rows; i++)
			if (cell_is_null(m->node, m->column, i))
				valid[i] = 0;
	last_column(view)->valid = own->valid;
	return 0;
}

/* What a row inherits where its file has no value, or UNKNOWN. */
static int64_t inherited(int32_t id, struct batch_place place, size_t slot)
{
	int64_t position = (int64_t)(place.first_row + slot);

	if (id == COLUMN_POS)
		return position;
	if (id == COLUMN_LIVE)
		return stored_entry_is_live(stored_entry_of(place.entry),
					    (uint32_t)position);
	if (place.entry->first_row_id < 0)
		return UNKNOWN;
	return id == COLUMN_ROW_ID ?
		       count_add(place.entry->first_row_id, position) :
		       place.entry->sequence_number;
}

static int add_metadata(struct row_view *view, const struct field *field,
			const struct member *stored, size_t rows,
			struct batch_place place, struct error *err)
{
	struct projection node = { .field = field, .source = field };
	struct column *own;

	if (field->id == COLUMN_FILE || field->id == COLUMN_LAST_SNAPSHOT)
		node = (struct projection){
			.field = field,
			.constant.bytes =
				field->id == COLUMN_FILE ?
					manifest_entry_path(place.entry) :
					stored_entry_of(place.entry)
						->last_snapshot_id
		};
	TRY(add_column(view, node, &own, err));
	for (size_t i = 0; node.source && i < rows; i++) {
		struct value value =
			field->id == COLUMN_POS || field->id == COLUMN_LIVE ?
				VALUE_NULL :
				cell_value(stored->node, stored->column, i);

		if (value.is_null) {
			value.integer = inherited(field->id, place, i);
			value.is_null = value.integer < 0;
		}
		TRY(column_append(own, field->type, value, err));
	}
	*last_column(view) = *own;
	last_column(view)->count = rows;
	return 0;
}

static int add_nested(struct row_view *view, const struct field *field,
		      const struct member *member, size_t rows,
		      struct error *err)
{
	struct member inner;

	if (member->node->field->id == field->id)
		return add_member(view, field, member, rows, err);
	inner = child_of(member, 0);
	return add_nested(view, field, &inner, rows, err);
}

static int add_spread(struct row_view *view, const struct member *member,
		      size_t rows, struct error *err)
{
	if (!row_view_spreads(member->node->field))
		return add_member(view, member->node->field, member, rows, err);
	for (size_t i = 0; i < member->node->child_count; i++) {
		struct member inner = child_of(member, i);

		TRY(add_spread(view, &inner, rows, err));
	}
	return 0;
}

/* Gives 1 if the column is that member, or lies in it. */
static int add_by_id(struct row_view *view, int32_t id,
		     const struct member *member, size_t rows,
		     struct error *err)
{
	const struct field *field = member->node->field;
	int found = 0;

	if (field->id == id) {
		TRY(add_member(view, field, member, rows, err));
		return 1;
	}
	for (size_t i = 0;
	     !found && row_view_spreads(field) && i < member->node->child_count;
	     i++) {
		struct member inner = child_of(member, i);

		found = add_by_id(view, id, &inner, rows, err);
	}
	return found;
}

static void show(struct row_view *view, struct row_set *rows,
		 const struct field *root)
{
	view->projection =
		(struct projection){ .field = root,
				     .source = root,
				     .children = view->nodes.items,
				     .child_count = view->nodes.count };
	view->batch = (struct column){ .count = rows->batch->count,
				       .children = view->columns.items,
				       .child_count = view->columns.count };
	rows->projection = &view->projection;
	rows->batch = &view->batch;
}

int row_view_pick(struct row_view *view, struct row_set *rows,
		  const struct field *flat, size_t first,
		  struct batch_place place, struct error *err)
{
	const size_t count = rows->batch->count;

	view->nodes.count = view->columns.count = 0;
	for (size_t i = 0; i < flat->child_count; i++) {
		const struct field *field = &flat->children[i];
		struct member member = top_member(rows, first + i);

		TRY(column_is_metadata(field) ?
			    add_metadata(view, field, &member, count, place,
					 err) :
			    add_nested(view, field, &member, count, err));
	}
	show(view, rows, flat);
	return 0;
}

int row_view_flatten(struct row_view *view, struct row_set *rows, size_t count,
		     struct error *err)
{
	view->nodes.count = view->columns.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct member member = top_member(rows, i);

		TRY(add_spread(view, &member, rows->batch->count, err));
	}
	show(view, rows, rows->projection->field);
	return 0;
}

int row_view_choose(struct row_view *view, struct row_set *rows,
		    const struct field *flat, struct error *err)
{
	view->nodes.count = view->columns.count = 0;
	for (size_t i = 0; i < flat->child_count; i++) {
		for (size_t k = 0; view->nodes.count == i; k++) {
			struct member member = top_member(rows, k);

			assert(k < rows->projection->child_count);
			TRY(add_by_id(view, flat->children[i].id, &member,
				      rows->batch->count, err));
		}
	}
	show(view, rows, flat);
	return 0;
}

void row_view_release(struct row_view *view)
{
	for (size_t i = 0; i < view->made.count; i++)
		column_release(&view->made.items[i]);
	vector_release(&view->made);
	vector_release(&view->columns);
	vector_release(&view->nodes);
}
