#include "model/format/variant.h"

#include "model/base/escape.h"
#include "model/base/limits.h"
#include "model/base/vector.h"
#include "model/format/variant_binary.h"
#include "model/types/value_text.h"

/* One slot of a column of a shredded variant. */
struct cell {
	const struct projection *projection; /* NULL: absent or null */
	const struct column *column;
	size_t slot;
};

/* A member of an object, which is either shredded or encoded. */
struct member {
	struct span name;
	struct cell group;
	struct variant encoded;
};

struct writer {
	struct buffer *out;
	size_t start; /* where in `out` this variant began */
	struct variant_names names;
	VECTOR(struct member) members; /* a stack: those of all open objects */
	unsigned depth;
};

static int put_encoded(struct writer *w, const struct variant *variant,
		       struct error *err);
static int put_group(struct writer *w, struct cell group, struct error *err);

static void writer_release(struct writer *w)
{
	vector_release(&w->members);
}

/* A long name, or a dictionary's long entry, costs at most a byte to repeat. */
static int check_size(const struct writer *w, struct error *err)
{
	if (w->out->len - w->start > LIMIT_BLOCK_BYTES)
		return error_limit(err, "the size of a variant's text",
				   LIMIT_BLOCK_BYTES);
	return buffer_check(w->out, err);
}

static int open_nested(struct writer *w, char bracket, struct error *err)
{
	if (++w->depth > LIMIT_DEPTH)
		return error_limit(err, "a variant's nesting", LIMIT_DEPTH);
	buffer_putc(w->out, bracket);
	return 0;
}

static int close_nested(struct writer *w, char bracket, struct error *err)
{
	w->depth--;
	buffer_putc(w->out, bracket);
	return buffer_check(w->out, err);
}

/*
 * Members that shared bytes could make a small value endless, so each takes its
 * size from the `room` that is left in its container.
 */
static int parse_member(struct variant *out, const struct variant *container,
			size_t index, size_t *room, struct error *err)
{
	TRY(variant_parse(out, variant_member(container, index), err));
	if (out->size_bytes > *room)
		return error_damaged(err, "a variant's members overlap");
	*room -= out->size_bytes;
	return 0;
}

static int push_encoded_members(struct writer *w, const struct variant *object,
				struct error *err)
{
	size_t room = object->body.len;

	for (size_t i = 0; i < object->count; i++) {
		struct member member = { 0 };

		TRY(variant_member_name(object, i, &w->names, &member.name,
					err));
		TRY(parse_member(&member.encoded, object, i, &room, err));
		TRY(vector_add(&w->members, err, member));
	}
	return 0;
}

static int compare_members(const void *a, const void *b)
{
	return span_compare(((const struct member *)a)->name,
			    ((const struct member *)b)->name);
}

/* The first member that does not come after the one before it, or `count`. */
static size_t find_disorder(const struct member *members, size_t count)
{
	size_t i = 1;

	while (i < count && compare_members(&members[i - 1], &members[i]) < 0)
		i++;
	return i;
}

static int sort_members(struct member *members, size_t count, struct error *err)
{
	size_t repeated;

	if (find_disorder(members, count) == count)
		return 0;
	qsort(members, count, sizeof(*members), compare_members);
	repeated = find_disorder(members, count);
	if (repeated < count)
		return error_damaged(err, "a variant has two members '%.*s'",
				     SPAN_ARG(members[repeated].name));
	return 0;
}

/* Writes the members from `first` on as an object, and pops them. */
static int put_members(struct writer *w, size_t first, struct error *err)
{
	size_t end = w->members.count;

	if (end > first)
		TRY(sort_members(w->members.items + first, end - first, err));
	TRY(open_nested(w, '{', err));
	for (size_t i = first; i < end; i++) {
		/* A copy, as the stack moves when it grows. */
		struct member member = w->members.items[i];

		TRY(check_size(w, err));
		if (i > first)
			buffer_putc(w->out, ',');
		escape_json(w->out, member.name);
		buffer_putc(w->out, ':');
		TRY(member.group.projection ?
			    put_group(w, member.group, err) :
			    put_encoded(w, &member.encoded, err));
	}
	w->members.count = first;
	return close_nested(w, '}', err);
}

static int put_encoded_array(struct writer *w, const struct variant *array,
			     struct error *err)
{
	size_t room = array->body.len;

	TRY(open_nested(w, '[', err));
	for (size_t i = 0; i < array->count; i++) {
		struct variant element;

		if (i)
			buffer_putc(w->out, ',');
		TRY(parse_member(&element, array, i, &room, err));
		TRY(put_encoded(w, &element, err));
	}
	return close_nested(w, ']', err);
}

static int put_encoded(struct writer *w, const struct variant *variant,
		       struct error *err)
{
	size_t first = w->members.count;

	if (variant->type.kind == TYPE_LIST)
		return put_encoded_array(w, variant, err);
	if (variant->type.kind != TYPE_STRUCT)
		return value_text_json(w->out, variant->type, variant->value,
				       err);
	TRY(push_encoded_members(w, variant, err));
	return put_members(w, first, err);
}

static struct type cell_type(struct cell cell)
{
	return cell.projection->field->type;
}

static struct cell cell_child(struct cell parent, size_t index, size_t slot)
{
	const struct projection *child = &parent.projection->children[index];
	const struct column *column = &parent.column->children[index];

	if (!child->source || column_is_null(column, slot))
		return (struct cell){ 0 };
	return (struct cell){ child, column, slot };
}

static struct cell cell_named(struct cell group, const char *name)
{
	for (size_t i = 0; i < group.projection->child_count; i++)
		if (!strcmp(group.projection->children[i].field->name, name))
			return cell_child(group, i, group.slot);
	return (struct cell){ 0 };
}

static int cell_bytes(struct cell cell, struct span *out, struct error *err)
{
	if (type_held_as(cell_type(cell)) != HELD_BYTES)
		return error_damaged(err, "a variant's %s is not binary",
				     cell.projection->field->name);
	*out = column_value(cell.column, cell_type(cell), cell.slot).bytes;
	return 0;
}

static int check_group(struct cell cell, struct error *err)
{
	enum type_kind kind = cell_type(cell).kind;

	if (kind == TYPE_STRUCT || kind == TYPE_VARIANT)
		return 0;
	return error_damaged(err, "the shredded '%s' is not a group",
			     cell.projection->field->name);
}

/* `rest`, if given, has the members that were not shredded. */
static int put_shredded_object(struct writer *w, struct cell typed,
			       const struct variant *rest, struct error *err)
{
	size_t first = w->members.count;

	for (size_t i = 0; i < typed.projection->child_count; i++) {
		struct member member = { .group = cell_child(typed, i,
							     typed.slot) };

		if (!member.group.projection)
			continue;
		TRY(check_group(member.group, err));
		member.name = span_of(member.group.projection->field->name);
		if (cell_named(member.group, "value").projection ||
		    cell_named(member.group, "typed_value").projection)
			TRY(vector_add(&w->members, err, member));
	}
	if (rest)
		TRY(push_encoded_members(w, rest, err));
	return put_members(w, first, err);
}

static int put_shredded_array(struct writer *w, struct cell typed,
			      struct error *err)
{
	struct slice slice = column_slice(typed.column, typed.slot);

	TRY(open_nested(w, '[', err));
	for (size_t i = 0; i < slice.len; i++) {
		struct cell element = cell_child(typed, 0, slice.start + i);

		TRY(check_size(w, err));
		if (i)
			buffer_putc(w->out, ',');
		if (element.projection)
			TRY(put_group(w, element, err));
		else
			buffer_puts(w->out, "null");
	}
	return close_nested(w, ']', err);
}

static bool is_variant_primitive(struct type type)
{
	if (type.kind == TYPE_TIME || type_is_timestamp(type))
		return type.scale == 6 || type.scale == 9;
	return type_held_as(type) != HELD_NOTHING && type.kind != TYPE_FIXED &&
	       type.kind != TYPE_GEOMETRY;
}

static int put_typed(struct writer *w, struct cell typed,
		     const struct variant *rest, struct error *err)
{
	struct type type = cell_type(typed);

	if (rest &&
	    (type.kind != TYPE_STRUCT || rest->type.kind != TYPE_STRUCT))
		return error_damaged(
			err, "a variant has both a value and a typed_value");
	if (type.kind == TYPE_STRUCT)
		return put_shredded_object(w, typed, rest, err);
	if (type.kind == TYPE_LIST)
		return put_shredded_array(w, typed, err);
	if (!is_variant_primitive(type))
		return error_damaged(err,
				     "a variant is shredded as a kind of %s "
				     "that variants do not have",
				     type_kind_name(type.kind));
	return value_text_json(w->out, type,
			       column_value(typed.column, type, typed.slot),
			       err);
}

/* A group has a `value`, a `typed_value` or both. With neither it is null. */
static int put_group(struct writer *w, struct cell group, struct error *err)
{
	struct variant encoded = { .value = VALUE_NULL };
	struct cell value, typed;
	struct span bytes;

	TRY(check_group(group, err));
	value = cell_named(group, "value");
	typed = cell_named(group, "typed_value");
	if (value.projection) {
		TRY(cell_bytes(value, &bytes, err));
		TRY(variant_parse(&encoded, bytes, err));
	}
	if (!typed.projection)
		return put_encoded(w, &encoded, err);
	return put_typed(w, typed, value.projection ? &encoded : NULL, err);
}

int variant_put_slot(struct buffer *out, const struct projection *projection,
		     const struct column *column, size_t slot,
		     struct error *err)
{
	SCOPED(writer_release) struct writer w = { out, out->len };
	struct cell group = { projection, column, slot };
	struct cell metadata = cell_named(group, "metadata");
	struct span bytes;

	if (!metadata.projection)
		return error_damaged(err, "a variant has no metadata");
	TRY(cell_bytes(metadata, &bytes, err));
	TRY(variant_names_parse(&w.names, bytes, err));
	TRY(put_group(&w, group, err));
	return buffer_check(out, err);
}
