#include "model/io/remote/range_plan.h"

#include "model/base/budget.h"
#include "model/base/vector.h"
#include "model/io/remote/readahead.h"

/* Unwanted bytes that cost less to receive than a request would. */
#define GAP_MAX_BYTES (512 * KIB)
/* What a plan may hold even when the mount's budget is spent. */
#define LEAST_BYTES (4 * MIB)
#define CHUNK_MIN_BYTES (16 * KIB)
/* How many stretches past the one in use are kept busy. */
#define STRETCHES_AHEAD 16

struct stretch {
	uint64_t start;
	uint64_t end;
	bool whole; /* fetched at once, rather than in chunks */
	bool primed;
	struct readahead ahead;
};

struct range_plan {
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
static uint64_t measure(const struct range_plan *plan, uint64_t gap)
{
	uint64_t total = 0, end = plan->stretches.items[0].start;

	for (size_t i = 0; i < plan->stretches.count; i++) {
		const struct stretch *next = &plan->stretches.items[i];

		if (next->start > end + gap)
			end = next->start;
		total += MAX(next->end, end) - end;
		end = MAX(next->end, end);
	}
	return total;
}

/* Joins what overlaps, and whole neighbours at most `gap` apart. */
static void join(struct range_plan *plan, uint64_t gap)
{
	struct stretch *items = plan->stretches.items, *last = items;

	for (size_t i = 1; i < plan->stretches.count; i++) {
		bool whole = last->whole && items[i].whole;

		if (items[i].start < last->end ||
		    (whole && items[i].start <= last->end + gap)) {
			last->end = MAX(last->end, items[i].end);
			last->whole = whole;
		} else {
			*++last = items[i];
		}
	}
	plan->stretches.count = (size_t)(last - items) + 1;
}

/*
 * What fits the budget is fetched whole. Otherwise a quarter of the budget is
 * for small stretches, and the others share the rest by their lengths, since
 * the columns of a row group are used up at the same pace.
 */
static void lay_out(struct range_plan *plan)
{
	size_t left = budget_left(BUDGET_FETCHED_BYTES);
	size_t budget = MIN(MAX(left, LEAST_BYTES), RANGE_PLAN_BUDGET_BYTES);
	uint64_t total = measure(plan, 0);
	uint64_t small =
		total <= budget ? total : budget / 4 / plan->stretches.count;
	uint64_t rounds = total / (budget / 8 * 3) + 1;
	struct stretch *items = plan->stretches.items;

	for (size_t i = 0; i < plan->stretches.count; i++)
		items[i].whole = items[i].end - items[i].start <= small;
	join(plan, measure(plan, GAP_MAX_BYTES) <= budget ? GAP_MAX_BYTES : 0);
	for (size_t i = 0; i < plan->stretches.count; i++) {
		uint64_t len = items[i].end - items[i].start;
		size_t chunk = items[i].whole ?
				       len :
				       MAX(len / rounds + 1, CHUNK_MIN_BYTES);

		items[i].ahead =
			(struct readahead){ plan->remote, items[i].start,
					    items[i].end, chunk, chunk };
	}
}

static void prime_from(struct range_plan *plan, size_t first)
{
	size_t end = MIN(first + STRETCHES_AHEAD, plan->stretches.count);

	for (size_t i = first; i < end; i++) {
		struct stretch *stretch = &plan->stretches.items[i];

		if (!stretch->primed)
			readahead_prime(&stretch->ahead);
		stretch->primed = true;
	}
}

/* The first stretch that ends past `offset`; the count if there is none. */
static size_t find(const struct range_plan *plan, uint64_t offset)
{
	size_t low = 0, high = plan->stretches.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (plan->stretches.items[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int read_plan(struct file *file, uint64_t offset, size_t len, char *out,
		     struct error *err)
{
	struct range_plan *plan = (struct range_plan *)file;

	for (size_t i = find(plan, offset); len; i++) {
		struct stretch *stretch;
		size_t part;

		if (i == plan->stretches.count ||
		    offset < plan->stretches.items[i].start)
			return plan->remote->read(plan->remote, offset, len,
						  out, NULL, err);
		stretch = &plan->stretches.items[i];
		part = MIN(len, stretch->end - offset);
		prime_from(plan, i);
		TRY(readahead_read(&stretch->ahead, offset, part, out, err));
		offset += part;
		out += part;
		len -= part;
	}
	return 0;
}

static void destroy(struct file *file)
{
	struct range_plan *plan = (struct range_plan *)file;

	for (size_t i = 0; i < plan->stretches.count; i++)
		readahead_abandon(&plan->stretches.items[i].ahead);
	for (size_t i = 0; i < plan->stretches.count; i++)
		readahead_clear(&plan->stretches.items[i].ahead);
	vector_release(&plan->stretches);
	file_unref(plan->base);
	free(plan);
}

int range_plan_new(struct file **out, struct file *file, struct remote *remote,
		   const struct file_range *ranges, size_t count,
		   struct error *err)
{
	static const struct file_ops ops = { .read = read_plan,
					     .destroy = destroy };
	struct range_plan *plan = malloc(sizeof(*plan));
	SCOPED(file_release) struct file *made = NULL;
	uint64_t size = file->size;

	if (!plan)
		return error_memory(err);
	*plan = (struct range_plan){ { &ops, 1, size, -1 },
				     file_ref(file),
				     remote };
	made = &plan->file;
	for (size_t i = 0; i < count; i++) {
		uint64_t start = MIN(ranges[i].offset, size);
		uint64_t len = MIN(ranges[i].len, size - start);

		if (len)
			TRY(vector_add(&plan->stretches, err,
				       (struct stretch){ start, start + len }));
	}
	if (plan->stretches.count) {
		vector_sort(&plan->stretches, by_start);
		lay_out(plan);
		prime_from(plan, 0);
	}
	*out = file_ref(made);
	return 0;
}
