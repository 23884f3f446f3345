#include "model/io/remote/range_plan.h"

#include "model/base/vector.h"
#include "model/io/remote/readahead.h"

/* Unwanted bytes that cost less to receive than a request would. */
#define GAP_MAX_BYTES (512 * KIB)
#define CHUNK_MIN_BYTES (16 * KIB)
/* How many lanes past the one in use are kept busy. */
#define LANES_AHEAD 16

struct stretch {
	uint64_t start;
	uint64_t end;
	bool whole; /* fetched at once, rather than in chunks */
	bool primed;
	struct lane lane;
};

struct view {
	struct file file;
	struct file *base;
	struct remote *remote;
	VECTOR(struct stretch) stretches; /* in order, none overlapping */
};

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct stretch *)a)->start,
		       ((const struct stretch *)b)->start);
}

/* The bytes that it takes, if stretches at most `gap` apart are joined. */
static uint64_t measure(const struct view *view, uint64_t gap)
{
	uint64_t total = 0, end = view->stretches.items[0].start;

	for (size_t i = 0; i < view->stretches.count; i++) {
		const struct stretch *next = &view->stretches.items[i];

		if (next->start > end + gap)
			end = next->start;
		total += MAX(next->end, end) - end;
		end = MAX(next->end, end);
	}
	return total;
}

/* Joins what overlaps, and whole neighbours at most `gap` apart. */
static void join(struct view *view, uint64_t gap)
{
	struct stretch *items = view->stretches.items, *last = items;

	for (size_t i = 1; i < view->stretches.count; i++) {
		bool whole = last->whole && items[i].whole;

		if (items[i].start < last->end ||
		    (whole && items[i].start <= last->end + gap)) {
			last->end = MAX(last->end, items[i].end);
			last->whole = whole;
		} else {
			*++last = items[i];
		}
	}
	view->stretches.count = (size_t)(last - items) + 1;
}

/*
 * What fits the budget is fetched whole. Otherwise a quarter of the budget is
 * for small stretches, and the others share the rest by their lengths, since
 * the columns of a row group are used up at the same pace.
 */
static void plan(struct view *view)
{
	uint64_t total = measure(view, 0);
	uint64_t small = total <= VIEW_BUDGET_BYTES ?
				 total :
				 VIEW_BUDGET_BYTES / 4 / view->stretches.count;
	uint64_t rounds = total / (VIEW_BUDGET_BYTES / 8 * 3) + 1;
	struct stretch *items = view->stretches.items;

	for (size_t i = 0; i < view->stretches.count; i++)
		items[i].whole = items[i].end - items[i].start <= small;
	join(view, measure(view, GAP_MAX_BYTES) <= VIEW_BUDGET_BYTES ?
			   GAP_MAX_BYTES :
			   0);
	for (size_t i = 0; i < view->stretches.count; i++) {
		uint64_t len = items[i].end - items[i].start;
		size_t chunk = items[i].whole ?
				       len :
				       MAX(len / rounds + 1, CHUNK_MIN_BYTES);

		items[i].lane = (struct lane){ view->remote, items[i].start,
					       items[i].end, chunk, chunk };
	}
}

static void prime_from(struct view *view, size_t first)
{
	size_t end = MIN(first + LANES_AHEAD, view->stretches.count);

	for (size_t i = first; i < end; i++) {
		struct stretch *stretch = &view->stretches.items[i];

		if (!stretch->primed)
			lane_prime(&stretch->lane);
		stretch->primed = true;
	}
}

/* The first stretch that ends past `offset`; the count if there is none. */
static size_t find(const struct view *view, uint64_t offset)
{
	size_t low = 0, high = view->stretches.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (view->stretches.items[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int read_view(struct file *file, uint64_t offset, size_t len, char *out,
		     struct error *err)
{
	struct view *view = (struct view *)file;

	for (size_t i = find(view, offset); len; i++) {
		struct stretch *stretch;
		size_t part;

		if (i == view->stretches.count ||
		    offset < view->stretches.items[i].start)
			return view->remote->read(view->remote, offset, len,
						  out, NULL, err);
		stretch = &view->stretches.items[i];
		part = MIN(len, stretch->end - offset);
		prime_from(view, i);
		TRY(lane_read(&stretch->lane, offset, part, out, err));
		offset += part;
		out += part;
		len -= part;
	}
	return 0;
}

static void destroy(struct file *file)
{
	struct view *view = (struct view *)file;

	for (size_t i = 0; i < view->stretches.count; i++)
		lane_abandon(&view->stretches.items[i].lane);
	for (size_t i = 0; i < view->stretches.count; i++)
		lane_clear(&view->stretches.items[i].lane);
	vector_release(&view->stretches);
	file_unref(view->base);
	free(view);
}

int view_new(struct file **out, struct file *file, struct remote *remote,
	     const struct file_range *ranges, size_t count, struct error *err)
{
	static const struct file_ops ops = { .read = read_view,
					     .destroy = destroy };
	struct view *view = malloc(sizeof(*view));
	SCOPED(file_release) struct file *made = NULL;
	uint64_t size = file->size;

	if (!view)
		return error_memory(err);
	*view = (struct view){ { &ops, 1, size, -1 }, file_ref(file), remote };
	made = &view->file;
	for (size_t i = 0; i < count; i++) {
		uint64_t start = MIN(ranges[i].offset, size);
		uint64_t len = MIN(ranges[i].len, size - start);

		if (len)
			TRY(vector_add(&view->stretches, err,
				       (struct stretch){ start, start + len }));
	}
	if (view->stretches.count) {
		vector_sort(&view->stretches, by_start);
		plan(view);
		prime_from(view, 0);
	}
	*out = file_ref(made);
	return 0;
}
