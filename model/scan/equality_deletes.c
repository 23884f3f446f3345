#include "model/scan/equality_deletes.h"

#include "model/base/parallel.h"
#include "model/base/stats.h"
#include "model/scan/datafile.h"

#define FILTER_BITS_PER_SLOT 16

struct loader {
	struct equality_table *table;
	const struct delete_group *group;
	pthread_mutex_t lock; /* guards the table's keys */
};

/* Gives 1 with the child of `parent` that leads to `id`, and only to that. */
static int prune(struct field *out, const struct field *parent, int32_t id,
		 struct arena *arena, struct error *err)
{
	for (size_t i = 0;
	     parent->type.kind == TYPE_STRUCT && i < parent->child_count; i++) {
		const struct field *child = &parent->children[i];

		*out = *child;
		if (child->id == id)
			return 1;
		if (!field_find(child, id))
			continue;
		out->child_count = 1;
		out->children = arena_array(arena, 1, sizeof(*out->children));
		return out->children ?
			       prune(out->children, child, id, arena, err) :
			       error_memory(err);
	}
	return 0;
}

/*
 * Turns a copy of a file's field, and the path of structs above it, into a
 * table's. The type is the widest, as the column may have been promoted.
 */
static int adopt(struct field *field, struct arena *arena, struct error *err)
{
	field->name = arena_copy(arena, span_of(field->name));
	field->type_name = NULL;
	field->origin = NULL;
	if (field->type.kind == TYPE_INT)
		field->type.kind = TYPE_LONG;
	else if (field->type.kind == TYPE_FLOAT)
		field->type.kind = TYPE_DOUBLE;
	else if (field->type.kind == TYPE_DECIMAL)
		field->type.precision = DECIMAL_MAX_DIGITS;
	else if (field->type.kind == TYPE_TIME ||
		 type_is_timestamp(field->type))
		field->type.scale = field->type.scale == 9 ? 9 : 6;
	if (!field->name)
		return error_memory(err);
	return field->child_count ? adopt(field->children, arena, err) : 0;
}

/* For a column that was dropped, and whose schemas have all expired. */
static int prune_from_file(struct field *out,
			   const struct table_context *context,
			   const struct manifest_entry *entry, int32_t id,
			   struct arena *arena, struct error *err)
{
	static const struct field nothing = { .id = FIELD_NO_ID,
					      .name = "",
					      .type = { TYPE_STRUCT } };
	SCOPED(datafile_release) struct datafile file = { 0 };
	const struct field *held;
	int found;

	TRY(datafile_open(&file, context, entry, &nothing, err));
	held = field_find(&file.reader->root, id);
	found = held && !type_is_nested(held->type) ?
			prune(out, &file.reader->root, id, arena, err) :
			0;
	if (!found)
		found = error_damaged(
			err,
			"neither it nor any schema has a column with the "
			"equality id %d",
			id);
	return datafile_blame(&file, found < 0 ? found : adopt(out, arena, err),
			      err);
}

int equality_columns(struct field *out, const struct table_context *context,
		     const struct schema *schema,
		     const struct manifest_entry *entry, struct arena *arena,
		     struct error *err)
{
	const struct delete_target *target = entry->target;

	*out = (struct field){ .id = FIELD_NO_ID,
			       .name = "",
			       .type = { TYPE_STRUCT },
			       .child_count = target->equality_count };
	out->children =
		arena_array(arena, out->child_count, sizeof(*out->children));
	if (!out->children)
		return error_memory(err);
	for (size_t i = 0; i < out->child_count; i++) {
		int found = prune(&out->children[i], &schema->root,
				  target->equality_ids[i], arena, err);

		/* A dropped column still decides what is deleted. */
		for (size_t k = context->schemas.count; !found && k-- > 0;)
			found = prune(&out->children[i],
				      &context->schemas.items[k]->root,
				      target->equality_ids[i], arena, err);
		TRY(found ? found :
			    prune_from_file(&out->children[i], context, entry,
					    target->equality_ids[i], arena,
					    err));
	}
	/* Data files from before a key was added, or after, lack it. */
	return field_make_optional(out, arena, err);
}

static int add_keys(struct digest_table *keys, const struct digest *digests,
		    size_t count, uint64_t sequence_number, struct error *err)
{
	TRY(digest_table_reserve(keys, count, err));
	for (size_t i = 0; i < count; i++) {
		struct digest_slot *slot = digest_table_claim(keys, digests[i]);

		slot->value = MAX(slot->value, sequence_number);
	}
	return 0;
}

static int add_batch(void *context, const struct datafile *source,
		     const struct column *batch, struct error *err)
{
	SCOPED(buffer_release) struct buffer slots = { 0 };
	SCOPED(buffer_release) struct buffer digests = { 0 };
	struct loader *loader = context;
	struct row_set rows;
	int rc;

	TRY(row_set_of_all(&rows, &source->projection, batch, &slots, err));
	TRY(row_digest(&rows, loader->table->key, &digests, err));
	pthread_mutex_lock(&loader->lock);
	rc = add_keys(&loader->table->keys, buffer_items(&digests), rows.count,
		      (uint64_t)source->entry->sequence_number, err);
	pthread_mutex_unlock(&loader->lock);
	return rc;
}

static int load_file(void *context, size_t index, struct error *err)
{
	SCOPED(datafile_release) struct datafile source = { 0 };
	struct loader *loader = context;
	const struct manifest_entry *entry = loader->group->items[index].entry;

	if (entry->sequence_number == 0) /* no data is older */
		return 0;
	TRY(datafile_open(&source, loader->table->context, entry,
			  &loader->table->columns, err));
	stats_add(COUNT_DELETE_FILES_SCANNED, 1);
	return datafile_read(&source, add_batch, loader, err);
}

static int build_filter(struct equality_table *table, struct error *err)
{
	TRY(digest_table_reserve(&table->keys, 0, err));
	table->filter_bits = table->keys.slot_count * FILTER_BITS_PER_SLOT;
	table->filter = calloc(table->filter_bits / 64, sizeof(*table->filter));
	if (!table->filter)
		return error_memory(err);
	for (size_t i = 0; i < table->keys.slot_count; i++) {
		size_t bit = table->keys.slots[i].digest.high &
			     (table->filter_bits - 1);

		table->filter[bit / 64] |= UINT64_C(1) << (bit % 64);
	}
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct delete_source *in = input;
	const struct manifest_entry *first = in->group.items->entry;
	struct equality_table *table = value;
	struct loader loader = { table, &in->group, PTHREAD_MUTEX_INITIALIZER };
	size_t count = first->target->equality_count;
	int32_t *ids = arena_array(&table->arena, count, sizeof(*ids));

	if (!ids)
		return error_memory(err);
	table->key = (struct row_key){ memcpy(ids, first->target->equality_ids,
					      count * sizeof(*ids)),
				       count };
	table->context = table_context_ref(in->context);
	TRY(equality_columns(&table->columns, in->context, in->schema, first,
			     &table->arena, err));
	TRY(parallel_for(in->group.count, in->context->threads, load_file,
			 &loader, err));
	TRY(build_filter(table, err));
	table->memo.bytes =
		table->keys.slot_count * sizeof(struct digest_slot) +
		table->filter_bits / 8 + table->arena.bytes;
	return 0;
}

static void clear(void *value)
{
	struct equality_table *table = value;

	digest_table_release(&table->keys);
	free(table->filter);
	table_context_unref(table->context);
	arena_release(&table->arena);
}

int equality_table_get(const struct table_context *context,
		       const struct schema *schema,
		       const struct delete_group *group,
		       const struct equality_table **out, struct error *err)
{
	static const struct memo_kind kind = { "equality table",
					       sizeof(struct equality_table),
					       build, clear };
	const struct delete_source source = { context, schema, *group };
	struct digest key = context->identity;
	const void *table;

	digest_add(&key, schema->identity);
	TRY(delete_group_get(&kind, key, source, &table, err));
	*out = table;
	return 0;
}
