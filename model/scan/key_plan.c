#include "model/scan/key_plan.h"

#include "model/base/parallel.h"
#include "model/manifest/manifest_bounds.h"
#include "model/scan/equality_deletes.h"

/* The bounds of one column in one file, which are still to be looked up. */
struct lookup {
	struct entry_origin origin;
	const struct field *column;
	struct bounds *out;
	const struct manifest_bounds *source; /* held */
};

struct builder {
	struct key_plan *plan;
	size_t *group_of; /* by the place of a group's first item, plus one */
	VECTOR(struct bounds *) group_bounds;
	VECTOR(struct lookup) lookups;
	struct delete_match match;
	struct arena arena;
};

static void builder_release(struct builder *b)
{
	for (size_t i = 0; i < b->lookups.count; i++)
		memo_drop(b->lookups.items[i].source);
	free(b->group_of);
	vector_release(&b->group_bounds);
	vector_release(&b->lookups);
	delete_match_release(&b->match);
	arena_release(&b->arena);
}

static int find_kind(struct key_plan *plan, const struct delete_item *item,
		     const struct key_kind **out, struct error *err)
{
	const struct delete_target *target = item->entry->target;
	struct key_kind *kind;

	for (size_t i = 0; i < plan->kinds.count; i++) {
		*out = plan->kinds.items[i];
		if (digest_equal((*out)->identity, item->kind))
			return 0;
	}
	*out = kind = arena_array(&plan->arena, 1, sizeof(*kind));
	if (!kind)
		return error_memory(err);
	kind->identity = item->kind;
	kind->key = (struct row_key){ target->equality_ids,
				      target->equality_count };
	kind->leaves = arena_array(&plan->arena, kind->key.count,
				   sizeof(*kind->leaves));
	if (!kind->leaves)
		return error_memory(err);
	TRY(equality_columns(&kind->columns, plan->context, plan->schema,
			     item->entry, &plan->arena, err));
	for (size_t i = 0; i < kind->key.count; i++)
		kind->leaves[i] = field_find(&kind->columns, kind->key.ids[i]);
	return vector_add(&plan->kinds, err, kind);
}

static int want_bounds(struct builder *b, const struct key_kind *kind,
		       struct lookup first, struct error *err)
{
	for (size_t i = 0; i < kind->key.count; i++, first.out++) {
		first.column = kind->leaves[i];
		TRY(vector_add(&b->lookups, err, first));
	}
	return 0;
}

static int add_group(struct builder *b, const struct delete_group *files,
		     struct error *err)
{
	struct key_group group = { .files = *files };
	struct bounds *bounds;
	size_t columns;

	TRY(find_kind(b->plan, files->items, &group.kind, err));
	columns = group.kind->key.count;
	group.all = group.untaken =
		(struct key_ranges){ group.kind->leaves, columns };
	bounds =
		arena_array(&b->arena, files->count * columns, sizeof(*bounds));
	if (!bounds)
		return error_memory(err);
	for (size_t i = 0; i < files->count; i++)
		TRY(want_bounds(b, group.kind,
				(struct lookup){ files->items[i].origin,
						 .out = bounds + i * columns },
				err));
	TRY(vector_add(&b->group_bounds, err, bounds));
	return vector_add(&b->plan->groups, err, group);
}

static int add_use(struct builder *b, const struct followed_file *file,
		   const struct delete_group *files, struct key_use *use,
		   struct error *err)
{
	struct key_plan *plan = b->plan;
	size_t *number = &b->group_of[files->items - plan->index->items.items];
	const struct key_kind *kind;

	if (!*number) {
		TRY(add_group(b, files, err));
		*number = plan->groups.count;
	}
	use->group = *number - 1;
	use->first = files->first;
	kind = plan->groups.items[use->group].kind;
	use->bounds = arena_array(&plan->arena, kind->key.count,
				  sizeof(*use->bounds));
	if (!use->bounds)
		return error_memory(err);
	return want_bounds(b, kind,
			   (struct lookup){ file->origin, .out = use->bounds },
			   err);
}

static int add_uses(struct builder *b, size_t index, struct error *err)
{
	struct key_plan *plan = b->plan;
	const struct followed_file *file = &plan->files[index];
	struct key_uses *uses = &plan->uses[index];
	bool turns = file->turns.count;

	TRY(delete_index_match(plan->index, file->entry, &b->match, err));
	for (size_t i = 0; i < b->match.equalities.count; i++)
		turns |= followed_file_minds(file,
					     &b->match.equalities.items[i]);
	if (!turns || !b->match.equalities.count)
		return 0;
	uses->items = arena_array(&plan->arena, b->match.equalities.count,
				  sizeof(*uses->items));
	if (!uses->items)
		return error_memory(err);
	uses->count = b->match.equalities.count;
	for (size_t i = 0; i < uses->count; i++)
		TRY(add_use(b, file, &b->match.equalities.items[i],
			    &uses->items[i], err));
	return 0;
}

static int look_up(void *context, size_t index, struct error *err)
{
	struct builder *b = context;
	struct lookup *lookup = &b->lookups.items[index];

	TRY(manifest_bounds_get(b->plan->context, lookup->origin.manifest,
				lookup->column, &lookup->source, err));
	if (lookup->origin.place >= lookup->source->files.count)
		return error_damaged(
			err, "manifest %s: it changed while it was read",
			lookup->origin.manifest->path.data);
	*lookup->out = lookup->source->files.items[lookup->origin.place];
	return 0;
}

int key_plan_build(struct key_plan *plan, struct error *err)
{
	SCOPED(builder_release) struct builder b = { plan };
	const struct table_context *context = plan->context;

	plan->uses = arena_array(&plan->arena, plan->file_count,
				 sizeof(*plan->uses));
	b.group_of = calloc(plan->index->items.count + 1, sizeof(*b.group_of));
	if (!plan->uses || !b.group_of)
		return error_memory(err);
	for (size_t i = 0; i < plan->file_count; i++)
		TRY(add_uses(&b, i, err));
	if (context->io.env->no_pruning)
		b.lookups.count = 0;
	TRY(parallel_for(b.lookups.count,
			 context->is_remote ? context->threads : 1, look_up, &b,
			 err));
	for (size_t i = 0; i < b.lookups.count; i++)
		TRY(memo_holds_add(&plan->held,
				   memo_hold(b.lookups.items[i].source), err));
	for (size_t i = 0; i < plan->groups.count; i++) {
		struct key_group *group = &plan->groups.items[i];
		const struct bounds *bounds = b.group_bounds.items[i];

		TRY(key_ranges_init(&group->all, &group->files, bounds, err));
		TRY(key_ranges_init(&group->untaken, &group->files, bounds,
				    err));
	}
	return 0;
}

static struct key_range_query query_for(const struct key_plan *plan,
					size_t file, size_t use, bool turning)
{
	return (struct key_range_query){
		.first = plan->uses[file].items[use].first,
		.bounds = plan->uses[file].items[use].bounds,
		.turning = turning ? &plan->files[file] : NULL,
	};
}

bool key_plan_meets(const struct key_plan *plan, size_t file, bool turning)
{
	for (size_t i = 0; i < plan->uses[file].count; i++) {
		struct key_range_query query =
			query_for(plan, file, i, turning);
		const struct key_group *group =
			&plan->groups.items[plan->uses[file].items[i].group];

		if (key_ranges_find(&group->all, &query) != KEY_RANGES_NONE)
			return true;
	}
	return false;
}

int key_plan_take(struct key_plan *plan, size_t file, bool turning,
		  struct error *err)
{
	for (size_t i = 0; i < plan->uses[file].count; i++) {
		struct key_range_query query =
			query_for(plan, file, i, turning);
		struct key_group *group =
			&plan->groups.items[plan->uses[file].items[i].group];
		size_t start =
			(size_t)(group->files.items - plan->index->items.items);

		for (size_t place;
		     (place = key_ranges_find(&group->untaken, &query)) !=
		     KEY_RANGES_NONE;) {
			key_ranges_remove(&group->untaken, place);
			TRY(vector_add(&plan->taken, err, start + place));
		}
	}
	return 0;
}

void key_plan_release(struct key_plan *plan)
{
	for (size_t i = 0; i < plan->groups.count; i++) {
		key_ranges_release(&plan->groups.items[i].all);
		key_ranges_release(&plan->groups.items[i].untaken);
	}
	vector_release(&plan->kinds);
	vector_release(&plan->groups);
	vector_release(&plan->taken);
	memo_holds_release(&plan->held);
	arena_release(&plan->arena);
}
