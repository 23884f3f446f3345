#include "model/format/row_ranges.h"

#include <assert.h>

int row_ranges_add(struct row_ranges *ranges, struct row_range range,
		   struct error *err)
{
	struct row_range *last =
		ranges->count ? &ranges->items[ranges->count - 1] : NULL;

	if (range.begin >= range.end)
		return 0;
	if (!last || range.begin > last->end)
		return vector_add(ranges, err, range);
	assert(range.begin >= last->begin);
	last->end = MAX(last->end, range.end);
	return 0;
}

size_t row_ranges_find(const struct row_ranges *ranges, uint64_t row)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].end <= row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool row_ranges_overlap(const struct row_ranges *ranges, struct row_range range)
{
	size_t first = row_ranges_find(ranges, range.begin);

	return first < ranges->count && ranges->items[first].begin < range.end;
}

int row_ranges_copy(struct row_ranges *ranges, const struct row_ranges *from,
		    struct row_range within, struct error *err)
{
	for (size_t i = row_ranges_find(from, within.begin);
	     i < from->count && from->items[i].begin < within.end; i++) {
		struct row_range both = {
			MAX(from->items[i].begin, within.begin),
			MIN(from->items[i].end, within.end),
		};

		TRY(row_ranges_add(ranges, both, err));
	}
	return 0;
}

int row_ranges_intersect(struct row_ranges *ranges,
			 const struct row_ranges *other, struct error *err)
{
	SCOPED(vector_release) struct row_ranges old = *ranges;

	*ranges = (struct row_ranges){ 0 };
	for (size_t i = 0; i < old.count; i++)
		TRY(row_ranges_copy(ranges, other, old.items[i], err));
	return 0;
}

int row_ranges_unite(struct row_ranges *ranges, const struct row_ranges *other,
		     struct error *err)
{
	SCOPED(vector_release) struct row_ranges old = *ranges;
	size_t i = 0, j = 0;

	*ranges = (struct row_ranges){ 0 };
	while (i < old.count || j < other->count) {
		bool is_old = j == other->count ||
			      (i < old.count &&
			       old.items[i].begin < other->items[j].begin);

		TRY(row_ranges_add(ranges,
				   is_old ? old.items[i++] : other->items[j++],
				   err));
	}
	return 0;
}

uint64_t row_ranges_total(const struct row_ranges *ranges)
{
	uint64_t total = 0;

	for (size_t i = 0; i < ranges->count; i++)
		total += ranges->items[i].end - ranges->items[i].begin;
	return total;
}
