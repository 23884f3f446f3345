#include "fs/tree/seek_index.h"

#define SPACING_BYTES MIB
/* Where sizing rendered nothing, `tail` should not render a megabyte. */
#define SKIPPED_SPACING_BYTES (16 * KIB)

static int build(void *value, const void *input, struct error *err)
{
	struct seek_index *index = value;

	(void)input;
	index->size = SIZE_UNKNOWN;
	pthread_mutex_init(&index->lock, NULL);
	return vector_add(&index->points, err, (struct seek_point){ 0 });
}

static void clear(void *value)
{
	vector_release(&((struct seek_index *)value)->points);
}

static const struct memo_kind kind = { "seek index", sizeof(struct seek_index),
				       build, clear };

int seek_index_get(const struct node *node, struct seek_index **out,
		   struct error *err)
{
	return memo_get(node->subject.env->derived, &kind, node->identity, NULL,
			out, err);
}

struct seek_index *seek_index_peek(const struct node *node)
{
	return memo_peek(node->subject.env->derived, &kind, node->identity);
}

static size_t place_before(const struct seek_index *index, uint64_t offset)
{
	size_t low = 0, high = index->points.count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (index->points.items[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct seek_point seek_index_before(struct seek_index *index, uint64_t offset)
{
	struct seek_point point;

	pthread_mutex_lock(&index->lock);
	point = index->points.items[place_before(index, offset)];
	pthread_mutex_unlock(&index->lock);
	return point;
}

static int insert(struct seek_index *index, struct seek_point point,
		  struct error *err)
{
	size_t at = place_before(index, point.offset) + 1,
	       capacity = index->points.capacity;
	struct seek_point *points;

	if (point.offset - index->points.items[at - 1].offset <
	    (point.was_skipped ? SKIPPED_SPACING_BYTES : SPACING_BYTES))
		return 0;
	TRY(vector_add(&index->points, err, point));
	points = index->points.items;
	memmove(points + at + 1, points + at,
		(index->points.count - 1 - at) * sizeof(*points));
	points[at] = point;
	if (capacity != index->points.capacity)
		memo_resize(index, vector_bytes(&index->points));
	return 0;
}

int seek_index_offer(struct seek_index *index, struct seek_point point,
		     struct error *err)
{
	int rc;

	pthread_mutex_lock(&index->lock);
	rc = insert(index, point, err);
	pthread_mutex_unlock(&index->lock);
	return rc;
}

int seek_index_end(struct seek_index *index, struct node *node, uint64_t size,
		   char last_byte, struct error *err)
{
	TRY(node_settle_size(node, size, last_byte, err));
	index->last_byte = last_byte;
	index->size = size;
	return 0;
}
