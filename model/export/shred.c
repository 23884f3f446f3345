/*
 * Entries start as one for each row, and are handed down the schema. At each
 * field, those that are still defined and are not null there rise by a level,
 * and a list then multiplies its own by its items.
 */
#include "model/export/shred.h"

#include "model/base/jscan.h"
#include "model/base/limits.h"
#include "model/scan/cell.h"
#include "model/scan/constant.h"

/* Where a field's values are. */
struct source {
	/* NULL within a constant, which has been made into a column. */
	const struct projection *node;
	/* For a constant that has not, it is NULL or has only nulls to tell. */
	const struct column *column;
};

/* Room for the entries that one step makes. */
struct scratch {
	struct buffer repetitions, definitions, slots;
};

static int descend(struct chunk_writer *writers, struct target *target,
		   struct source source, struct entries entries,
		   struct error *err);

static bool is_constant(struct source source)
{
	return source.node && !source.node->source;
}

static void scratch_release(struct scratch *scratch)
{
	buffer_release(&scratch->repetitions);
	buffer_release(&scratch->definitions);
	buffer_release(&scratch->slots);
}

static void *zeros(struct buffer *room, size_t len)
{
	buffer_repeat(room, 0, len + 1);
	return room->failed ? NULL : room->data;
}

bool shred_is_wanted(const struct chunk_writer *writers,
		     const struct target *target)
{
	for (size_t i = 0; i < target->origin.leaf_count; i++)
		if (writers[target->origin.first_leaf + i].chunk)
			return true;
	return false;
}

/* Appends one slot from the JSON that cell_put_json() would give for it. */
static int append_json(struct column *column, const struct field *field,
		       struct span json, struct arena *arena,
		       struct error *err);

static int append_members(struct column *column, const struct field *field,
			  struct span json, struct arena *arena,
			  struct error *err)
{
	struct span rest = jscan_members(json);

	for (size_t i = 0; i < field->child_count; i++) {
		struct jscan_member member = { 0 };

		jscan_next_member(&rest, &member);
		TRY(append_json(&column->children[i], &field->children[i],
				member.value, arena, err));
	}
	return 0;
}

static int append_items(struct column *column, const struct field *field,
			struct span json, struct arena *arena,
			struct error *err)
{
	struct slice items = { (uint32_t)column->children[0].count };
	struct span rest = jscan_elements(json), item;

	for (; jscan_next_element(&rest, &item); items.len++)
		TRY(field->type.kind == TYPE_MAP ?
			    append_members(column, field, item, arena, err) :
			    append_json(column->children, field->children, item,
					arena, err));
	buffer_append(&column->values, &items, sizeof(items));
	return buffer_check(&column->values, err);
}

static int append_json(struct column *column, const struct field *field,
		       struct span json, struct arena *arena, struct error *err)
{
	struct value value;

	if (!type_is_nested(field->type)) {
		TRY(constant_parse(field, json, arena, &value, err));
		return column_append(column, field->type, value, err);
	}
	if (!column->children) {
		column->children =
			calloc(field->child_count + 1, sizeof(*column));
		if (!column->children)
			return error_memory(err);
		column->child_count = field->child_count;
	}
	column->count++;
	buffer_putc(&column->valid, json.len && !span_is(json, "null"));
	TRY(buffer_check(&column->valid, err));
	if (field->type.kind == TYPE_LIST || field->type.kind == TYPE_MAP)
		return append_items(column, field, json, arena, err);
	return append_members(column, field, json, arena, err);
}

/* Makes a column whose one slot is the constant, which is not null. */
static int make_constant(struct column *out, const struct projection *node,
			 struct error *err)
{
	SCOPED(arena_release) struct arena arena = { 0 };

	if (!type_is_nested(node->field->type))
		return column_append(out, node->field->type, node->constant,
				     err);
	return append_json(out, node->field, node->constant.bytes, &arena, err);
}

static void raise_all(const uint8_t *restrict in, size_t count, uint8_t outer,
		      uint8_t *restrict out)
{
	for (size_t i = 0; i < count; i++)
		out[i] = (uint8_t)(in[i] + (in[i] == outer));
}

/* Without branches on the data, as nulls fall at random. Gives the kept. */
static size_t raise_valid(struct entries in, const char *valid, uint8_t outer,
			  uint8_t *restrict definitions,
			  uint32_t *restrict slots)
{
	size_t kept = 0;

	if (in.slot_count == in.count) {
		for (size_t i = 0; i < in.count; i++) {
			uint8_t present = (uint8_t)valid[in.slots[i]];

			definitions[i] = (uint8_t)(outer + present);
			slots[kept] = in.slots[i];
			kept += present;
		}
		return kept;
	}
	for (size_t i = 0; i < in.count; i++) {
		definitions[i] = in.definitions[i];
		if (definitions[i] != outer)
			continue;
		slots[kept] = *in.slots++;
		definitions[i] += (uint8_t)valid[slots[kept]];
		kept += definitions[i] != outer;
	}
	return kept;
}

/* Leaves in `entries` only slots that are not null, and raises their levels. */
static int take_nulls(const struct target *target, struct source source,
		      struct entries *entries, struct scratch *room,
		      struct error *err)
{
	uint8_t outer =
		(uint8_t)(target->origin.definition - target->is_optional);
	bool has_nulls = source.column && source.column->valid.len;
	uint8_t *definitions;
	uint32_t *slots;

	if (is_constant(source) && source.node->constant.is_null)
		entries->slot_count = 0;
	if (!entries->slot_count || (!target->is_optional && !has_nulls))
		return 0;
	definitions = buffer_resize(&room->definitions, entries->count);
	slots = buffer_resize(&room->slots,
			      entries->slot_count * sizeof(*slots));
	if (!definitions || !slots)
		return error_memory(err);
	if (has_nulls) {
		entries->slot_count =
			raise_valid(*entries, source.column->valid.data, outer,
				    definitions, slots);
		entries->slots = slots;
	} else {
		raise_all(entries->definitions, entries->count, outer,
			  definitions);
	}
	if (target->is_optional)
		entries->definitions = definitions;
	return 0;
}

/* Gives each item of a list or a map an entry of its own. */
static int take_items(const struct target *target, const struct column *column,
		      struct entries *entries, struct scratch *room,
		      struct error *err)
{
	const struct origin *origin = &target->origin;
	struct entries in = *entries;
	size_t most = in.count, count = 0, slot_count = 0;
	uint8_t *repetitions, *definitions;
	uint32_t *slots;

	for (size_t i = 0; i < in.slot_count; i++)
		most += column_slice(column, in.slots[i]).len;
	if (most > 2 * LIMIT_BATCH_VALUES)
		return error_limit(err, "the number of values in one batch",
				   LIMIT_BATCH_VALUES);
	repetitions = buffer_resize(&room->repetitions, most);
	definitions = buffer_resize(&room->definitions, most);
	slots = buffer_resize(&room->slots, most * sizeof(*slots));
	if (!repetitions || !definitions || !slots)
		return error_memory(err);
	for (size_t i = 0; i < in.count; i++) {
		struct slice items = { 0 };

		if (in.definitions[i] == origin->definition)
			items = column_slice(column, *in.slots++);
		repetitions[count] = in.repetitions ? in.repetitions[i] : 0;
		definitions[count] = in.definitions[i];
		count += !items.len;
		for (uint32_t k = 0; k < items.len; k++) {
			if (k)
				repetitions[count] = origin->repetition + 1;
			definitions[count++] = origin->definition + 1;
			slots[slot_count++] = items.start + k;
		}
	}
	*entries = (struct entries){ count, repetitions, definitions, slots,
				     slot_count };
	return 0;
}

static int add_json(struct chunk_writer *writer, struct source source,
		    struct entries entries, struct error *err)
{
	SCOPED(column_release) struct column texts = { 0 };
	SCOPED(buffer_release) struct buffer text = { 0 };
	SCOPED(vector_release) VECTOR(uint32_t) slots = { 0 };
	bool is_variant = writer->plain.leaf->field->type.kind == TYPE_VARIANT;

	for (size_t i = 0; i < entries.slot_count; i++) {
		text.len = 0;
		if (is_variant && source.node)
			TRY(cell_put_json(&text, source.node, source.column,
					  entries.slots[i], err));
		else
			buffer_puts(&text, "{}");
		TRY(buffer_check(&text, err));
		TRY(column_append(&texts, (struct type){ TYPE_STRING },
				  (struct value){ .bytes = buffer_span(&text) },
				  err));
		TRY(vector_add(&slots, err, (uint32_t)i));
	}
	entries.slots = slots.items;
	return chunk_writer_add(writer, &entries, &texts, err);
}

static struct source child_of(struct source source, size_t index)
{
	struct source child = { 0 };

	if (source.node && index < source.node->child_count)
		child.node = &source.node->children[index];
	if (source.column && index < source.column->child_count)
		child.column = &source.column->children[index];
	return child;
}

/* For entries whose slots are not null. */
static int hand_down(struct chunk_writer *writers, struct target *target,
		     struct source source, struct entries entries,
		     struct error *err)
{
	SCOPED(scratch_release) struct scratch room = { 0 };
	struct chunk_writer *writer = &writers[target->origin.first_leaf];

	if (!target->child_count) {
		int rc = target_is_json(target) ?
				 add_json(writer, source, entries, err) :
				 chunk_writer_add(writer, &entries,
						  source.column, err);

		return origin_blame(&target->origin, rc, err);
	}
	if (target_has_items(target))
		TRY(take_items(target, source.column, &entries, &room, err));
	for (size_t i = 0; i < target->child_count; i++)
		TRY(descend(writers, &target->children[i], child_of(source, i),
			    entries, err));
	return 0;
}

static int refuse_nulls(struct target *target, struct error *err)
{
	const struct target *parent = target->parent;

	if (parent->field->type.kind == TYPE_MAP && target == parent->children)
		return origin_blame(
			&parent->origin,
			error_set(err, -ENOTSUP,
				  "Parquet cannot hold a key that is null"),
			err);
	target_demand(target, CONCEDE_NULLS);
	return 0;
}

static int descend(struct chunk_writer *writers, struct target *target,
		   struct source source, struct entries entries,
		   struct error *err)
{
	SCOPED(scratch_release) struct scratch room = { 0 };
	SCOPED(column_release) struct column constant = { 0 };
	size_t slot_count = entries.slot_count;

	if (!shred_is_wanted(writers, target))
		return 0;
	if (slot_count)
		TRY(take_nulls(target, source, &entries, &room, err));
	if (!target->is_optional && entries.slot_count < slot_count)
		return refuse_nulls(target, err);
	if (entries.slot_count && is_constant(source) &&
	    target->field->type.kind != TYPE_STRUCT) {
		TRY(make_constant(&constant, source.node, err));
		source = (struct source){ .column = &constant };
		room.slots.len = 0;
		entries.slots = zeros(&room.slots,
				      entries.slot_count * sizeof(uint32_t));
		if (!entries.slots)
			return error_memory(err);
	}
	return hand_down(writers, target, source, entries, err);
}

int shred(struct chunk_writer *writers, struct target *target,
	  const struct projection *node, const struct column *column,
	  const uint32_t *slots, size_t count, struct error *err)
{
	SCOPED(buffer_release) struct buffer levels = { 0 };
	struct entries rows = { count, NULL, zeros(&levels, count), slots,
				count };

	if (!rows.definitions)
		return error_memory(err);
	return descend(writers, target, (struct source){ node, column }, rows,
		       err);
}
