#include "model/scan/key_ranges.h"

/* The root is node 1, and the children of node N are 2N and 2N + 1. */
struct key_range {
	bool has_files;
	struct delete_times times;
};

static struct bounds *bounds_at(const struct key_ranges *ranges, size_t node)
{
	return &ranges->bounds[node * ranges->column_count];
}

static bool is_before(struct type type, struct value a, struct value b)
{
	return value_compare(type, a, b) < 0;
}

static struct bounds cover(struct type type, struct bounds a, struct bounds b)
{
	struct bounds both = a.no_values ? b : a;

	both.no_nulls = a.no_nulls && b.no_nulls;
	both.no_nans = a.no_nans && b.no_nans;
	if (a.no_values || b.no_values)
		return both;
	both.has_lower &= b.has_lower;
	both.has_upper &= b.has_upper;
	if (both.has_lower && is_before(type, b.lower, a.lower))
		both.lower = b.lower;
	if (both.has_upper && is_before(type, a.upper, b.upper))
		both.upper = b.upper;
	return both;
}

/* As keys, null equals null and NaN equals NaN. */
static bool may_share(struct type type, const struct bounds *a,
		      const struct bounds *b)
{
	if ((!a->no_nulls && !b->no_nulls) ||
	    (type_held_as(type) == HELD_REAL && !a->no_nans && !b->no_nans))
		return true;
	return !a->no_values && !b->no_values &&
	       !(a->has_upper && b->has_lower &&
		 is_before(type, a->upper, b->lower)) &&
	       !(b->has_upper && a->has_lower &&
		 is_before(type, b->upper, a->lower));
}

static void cover_children(struct key_ranges *ranges, size_t node)
{
	struct key_range *nodes = ranges->nodes;
	/* A child without files gives way to its sibling. */
	size_t left = 2 * node + !nodes[2 * node].has_files;
	size_t right = nodes[2 * node + 1].has_files ? 2 * node + 1 : left;
	struct delete_times a = nodes[left].times, b = nodes[right].times;

	nodes[node] = (struct key_range){
		.has_files = nodes[left].has_files,
		.times = { MIN(a.first_birth, b.first_birth),
			   MIN(a.first_change, b.first_change),
			   MAX(a.last_change, b.last_change) },
	};
	for (size_t i = 0; i < ranges->column_count; i++)
		bounds_at(ranges, node)[i] = cover(ranges->columns[i]->type,
						   bounds_at(ranges, left)[i],
						   bounds_at(ranges, right)[i]);
}

/* Being in the first snapshot is no change. */
static struct delete_times times_of(struct lifetime life)
{
	return (struct delete_times){
		.first_birth = life.born,
		.first_change = life.born ? life.born : life.died,
		.last_change = life.died == FOREVER ? life.born : life.died,
	};
}

int key_ranges_init(struct key_ranges *ranges, const struct delete_group *group,
		    const struct bounds *bounds, struct error *err)
{
	size_t node_bytes = ranges->column_count * sizeof(*bounds);

	for (ranges->leaves = 1; ranges->leaves < group->count;)
		ranges->leaves *= 2;
	ranges->nodes = calloc(2 * ranges->leaves, sizeof(*ranges->nodes));
	ranges->bounds = calloc(2 * ranges->leaves, node_bytes);
	if (!ranges->nodes || !ranges->bounds)
		return error_memory(err);
	memcpy(bounds_at(ranges, ranges->leaves), bounds,
	       group->count * node_bytes);
	for (size_t i = 0; i < group->count; i++)
		ranges->nodes[ranges->leaves + i] =
			(struct key_range){ true,
					    times_of(group->items[i].life) };
	for (size_t node = ranges->leaves; --node > 0;)
		cover_children(ranges, node);
	return 0;
}

static bool fits(const struct key_ranges *ranges, size_t node,
		 const struct key_range_query *query)
{
	if (!ranges->nodes[node].has_files ||
	    (query->turning &&
	     !followed_file_may_turn(query->turning,
				     ranges->nodes[node].times)))
		return false;
	for (size_t i = 0; i < ranges->column_count; i++)
		if (!may_share(ranges->columns[i]->type,
			       &bounds_at(ranges, node)[i], &query->bounds[i]))
			return false;
	return true;
}

/* The node covers `width` files. */
static size_t find_below(const struct key_ranges *ranges, size_t node,
			 size_t width, const struct key_range_query *query)
{
	size_t first = node * width - ranges->leaves, found;

	if (first + width <= query->first || !fits(ranges, node, query))
		return KEY_RANGES_NONE;
	if (width == 1)
		return first;
	found = find_below(ranges, 2 * node, width / 2, query);
	return found != KEY_RANGES_NONE ?
		       found :
		       find_below(ranges, 2 * node + 1, width / 2, query);
}

size_t key_ranges_find(const struct key_ranges *ranges,
		       const struct key_range_query *query)
{
	return find_below(ranges, 1, ranges->leaves, query);
}

void key_ranges_remove(struct key_ranges *ranges, size_t place)
{
	size_t node = ranges->leaves + place;

	ranges->nodes[node].has_files = false;
	while (node /= 2)
		cover_children(ranges, node);
}

void key_ranges_release(struct key_ranges *ranges)
{
	free(ranges->nodes);
	free(ranges->bounds);
}
