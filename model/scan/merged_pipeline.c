#include "model/scan/merged_pipeline.h"

#include "model/base/digest_table.h"

/* A task with more rows than this pays for opening its file by itself. */
#define FEW_ROWS 4096
/* A guess. A round that keeps too much is followed by one of half the rows. */
#define BYTES_PER_ROW 128

/* A task's wish for one row, which the leader of its file reads for it. */
struct claim {
	uint32_t leader; /* a place in `merged` */
	uint32_t row, task;
};

/* Precedes each task's share of a leader's output. */
struct frame {
	size_t task, len;
};

struct frame_scratch {
	struct buffer slots, output;
};

struct merged_task {
	size_t origin;
	roaring_bitmap_t *all_rows; /* NULL unless it leads others */
};

/* As many tasks as can be merged within the budget. Starts zeroed. */
struct round {
	size_t first;
	VECTOR(struct buffer) kept; /* for each task from `first` on */
	VECTOR(struct merged_task) leaders;
	VECTOR(struct claim) claims; /* sorted */
	struct scan merged;	     /* the tasks of `leaders` */
	struct pipeline *pipeline;

	struct scan_chunk ahead; /* taken from the pipeline, and not yet used */
	bool has_ahead, has_ended;
	size_t kept_bytes;
};

struct merged_pipeline {
	const struct scan *scan;
	struct scan_sink sink;
	size_t max_kept_bytes, max_rows;
	size_t next_task; /* the first that has given no chunk */
	struct round round;
};

static int compare_claims(const void *a, const void *b)
{
	const struct claim *x = a, *y = b;

	return x->leader != y->leader ? COMPARE(x->leader, y->leader) :
					COMPARE(x->row, y->row);
}

static int compare_tasks(const void *a, const void *b)
{
	const struct claim *x = a, *y = b;

	return x->task != y->task ? COMPARE(x->task, y->task) :
				    COMPARE(x->row, y->row);
}

static size_t first_claim(const struct round *round, struct claim from)
{
	size_t low = 0, high = round->claims.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_claims(&round->claims.items[middle], &from) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void frame_scratch_release(struct frame_scratch *scratch)
{
	buffer_release(&scratch->slots);
	buffer_release(&scratch->output);
}

/* Converts the rows of one task, whose `row`s are slots of the batch. */
static int put_frame(const struct merged_pipeline *p, struct scan_rows rows,
		     const struct claim *claims, size_t count,
		     struct frame_scratch *scratch, struct buffer *out,
		     struct error *err)
{
	uint32_t *slots =
		buffer_resize(&scratch->slots, count * sizeof(*slots));
	struct frame frame = { claims->task };

	if (!slots)
		return error_memory(err);
	for (size_t i = 0; i < count; i++)
		slots[i] = claims[i].row;
	rows.rows.slots = slots;
	rows.rows.count = count;
	rows.start.task = claims->task;
	scratch->output.len = 0;
	TRY(p->sink.convert(p->sink.context, &rows, &scratch->output, err));
	frame.len = scratch->output.len;
	buffer_append(out, &frame, sizeof(frame));
	buffer_put(out, buffer_span(&scratch->output));
	return buffer_check(out, err);
}

static int share_out(const struct merged_pipeline *p,
		     const struct scan_rows *rows, struct buffer *out,
		     struct error *err)
{
	SCOPED(vector_release) VECTOR(struct claim) met = { 0 };
	SCOPED(frame_scratch_release) struct frame_scratch scratch = { 0 };
	const struct round *round = &p->round;

	for (size_t i = 0; i < rows->rows.count; i++) {
		uint32_t slot = rows->rows.slots[i];
		const struct claim row = { (uint32_t)rows->start.task,
					   (uint32_t)(rows->start.row + slot) };

		for (size_t at = first_claim(round, row);
		     at < round->claims.count &&
		     !compare_claims(&round->claims.items[at], &row);
		     at++)
			TRY(vector_add(
				&met, err,
				(struct claim){ .row = slot,
						.task = round->claims.items[at]
								.task }));
	}
	vector_sort(&met, compare_tasks);
	for (size_t first = 0, end = 0; first < met.count; first = end) {
		while (end < met.count &&
		       met.items[end].task == met.items[first].task)
			end++;
		TRY(put_frame(p, *rows, met.items + first, end - first,
			      &scratch, out, err));
	}
	return 0;
}

static int convert(const void *context, const struct scan_rows *rows,
		   struct buffer *out, struct error *err)
{
	const struct merged_pipeline *p = context;
	const struct merged_task *task =
		&p->round.leaders.items[rows->start.task];
	struct scan_rows own = *rows;

	if (task->all_rows)
		return share_out(p, rows, out, err);
	own.start.task = task->origin;
	return p->sink.convert(p->sink.context, &own, out, err);
}

static int claim_rows(struct merged_pipeline *p, uint32_t leader, size_t task,
		      struct error *err)
{
	const roaring_bitmap_t *rows = p->scan->tasks.items[task].only;
	struct round *round = &p->round;
	roaring_uint32_iterator_t at;

	for (roaring_init_iterator(rows, &at); at.has_value;
	     roaring_advance_uint32_iterator(&at))
		TRY(vector_add(&round->claims, err,
			       (struct claim){ leader, at.current_value,
					       (uint32_t)task }));
	TRY(bitmap_add(&round->leaders.items[leader].all_rows, rows, err));
	round->merged.tasks.items[leader].only =
		round->leaders.items[leader].all_rows;
	return 0;
}

static bool can_merge(const struct scan_task *task)
{
	return task->only && !task->live_under && !task->except &&
	       !roaring_bitmap_is_empty(task->only) &&
	       roaring_bitmap_get_cardinality(task->only) <= FEW_ROWS;
}

/* `files` has each file's leader, plus one; NULL keeps the task apart. */
static int add_member(struct merged_pipeline *p, size_t index,
		      struct digest_table *files, struct error *err)
{
	const struct scan_task *task = &p->scan->tasks.items[index];
	struct round *round = &p->round;
	uint32_t leader = (uint32_t)round->leaders.count;

	if (files && can_merge(task)) {
		uint64_t file = (uintptr_t)task->entry;
		/* These two decide which filter its rows must pass. */
		uint64_t way = task->change * 2 + task->revisit;
		struct digest_slot *slot;

		TRY(digest_table_reserve(files, 1, err));
		slot = digest_table_claim(
			files,
			(struct digest){ hash_number(file), file + way });
		if (slot->value)
			leader = (uint32_t)slot->value - 1;
		slot->value = leader + 1;
	}
	TRY(vector_add(&round->kept, err, (struct buffer){ 0 }));
	if (leader == round->leaders.count) {
		TRY(vector_add(&round->merged.tasks, err, *task));
		return vector_add(&round->leaders, err,
				  (struct merged_task){ index });
	}
	if (!round->leaders.items[leader].all_rows)
		TRY(claim_rows(p, leader, round->leaders.items[leader].origin,
			       err));
	return claim_rows(p, leader, index, err);
}

static void end_round(struct round *round)
{
	pipeline_free(round->pipeline);
	for (size_t i = 0; i < round->kept.count; i++)
		buffer_release(&round->kept.items[i]);
	for (size_t i = 0; i < round->leaders.count; i++)
		bitmap_free(round->leaders.items[i].all_rows);
	vector_release(&round->kept);
	vector_release(&round->leaders);
	vector_release(&round->claims);
	vector_release(&round->merged.tasks);
	buffer_release(&round->ahead.bytes);
	*round = (struct round){ 0 };
}

static int begin_round(struct merged_pipeline *p, struct scan_position from,
		       struct error *err)
{
	SCOPED(digest_table_release) struct digest_table files = { 0 };
	struct round *round = &p->round;

	end_round(round);
	round->first = p->next_task = from.task;
	round->merged = scan_without_tasks(p->scan);
	for (size_t i = from.task;
	     i < p->scan->tasks.count && round->claims.count <= p->max_rows;
	     i++)
		TRY(add_member(p, i, i == from.task && from.row ? NULL : &files,
			       err));
	vector_sort(&round->claims, compare_claims);
	return pipeline_new(&round->pipeline, &round->merged,
			    (struct scan_position){ 0, from.row },
			    (struct scan_sink){ .convert = convert,
						.context = p,
						.taker = p->sink.taker },
			    err);
}

int merged_pipeline_new(struct merged_pipeline **out, const struct scan *scan,
			struct scan_position from, struct scan_sink sink,
			struct error *err)
{
	SCOPED(merged_pipeline_release)
	struct merged_pipeline *p = calloc(1, sizeof(*p));

	if (!p)
		return error_memory(err);
	p->scan = scan;
	p->sink = sink;
	p->max_kept_bytes = scan->context->io.env->memory_bytes / 8;
	p->max_rows = p->max_kept_bytes / BYTES_PER_ROW;
	TRY(begin_round(p, from, err));
	*out = p;
	p = NULL;
	return 0;
}

static void exchange(struct buffer *a, struct buffer *b)
{
	struct buffer first = *a;

	*a = *b;
	*b = first;
}

/* Gives the leader its own share of `ahead`, and keeps the others'. */
static int unpack(struct round *round, struct scan_chunk *chunk,
		  struct error *err)
{
	struct span rest = buffer_span(&round->ahead.bytes);

	while (rest.len) {
		struct frame frame;
		struct buffer *to = &chunk->bytes;

		memcpy(&frame, rest.data, sizeof(frame));
		rest = span_after(rest, sizeof(frame));
		if (frame.task != chunk->start.task) {
			to = &round->kept.items[frame.task - round->first];
			round->kept_bytes += frame.len;
		}
		buffer_append(to, rest.data, frame.len);
		TRY(buffer_check(to, err));
		rest = span_after(rest, frame.len);
	}
	return 1;
}

static int give_ahead(struct merged_pipeline *p, struct scan_chunk *chunk,
		      struct error *err)
{
	struct round *round = &p->round;
	const struct merged_task *task =
		&round->leaders.items[round->ahead.start.task];

	round->has_ahead = false;
	chunk->start =
		(struct scan_position){ task->origin, round->ahead.start.row };
	p->next_task = task->origin + 1;
	if (task->all_rows)
		return unpack(round, chunk, err);
	exchange(&chunk->bytes, &round->ahead.bytes);
	return 1;
}

static int give_kept(struct merged_pipeline *p, struct scan_chunk *chunk)
{
	struct round *round = &p->round;
	struct buffer *kept = &round->kept.items[p->next_task - round->first];

	chunk->start = (struct scan_position){ p->next_task++ };
	round->kept_bytes -= kept->len;
	exchange(&chunk->bytes, kept);
	buffer_release(kept);
	return 1;
}

/* Where the pipeline has got to. All tasks before that are complete. */
static struct scan_position reached(const struct round *round)
{
	if (round->has_ended)
		return (struct scan_position){ round->first +
					       round->kept.count };
	return (struct scan_position){
		round->leaders.items[round->ahead.start.task].origin,
		round->ahead.start.row
	};
}

int merged_pipeline_next(struct merged_pipeline *p, struct scan_chunk *chunk,
			 struct error *err)
{
	struct round *round = &p->round;

	chunk->bytes.len = chunk->skipped = 0;
	for (;;) {
		if (!round->has_ahead && !round->has_ended) {
			int more = pipeline_next(round->pipeline, &round->ahead,
						 err);

			TRY(more);
			round->has_ahead = more;
			round->has_ended = !more;
		}
		if (p->next_task < reached(round).task)
			return give_kept(p, chunk);
		if (round->has_ended && p->next_task >= p->scan->tasks.count)
			return 0;
		if (round->kept_bytes > p->max_kept_bytes)
			p->max_rows = MIN(p->max_rows, round->claims.count) / 2;
		else if (round->has_ahead)
			return give_ahead(p, chunk, err);
		TRY(begin_round(p, reached(round), err));
	}
}

void merged_pipeline_free(struct merged_pipeline *p)
{
	if (p)
		end_round(&p->round);
	free(p);
}

int merged_pipeline_spool(const struct scan *scan, struct scan_sink sink,
			  struct spool *spool, struct error *err)
{
	SCOPED(merged_pipeline_release) struct merged_pipeline *p = NULL;
	struct scan_chunk chunk = { 0 };
	int rc = merged_pipeline_new(&p, scan, (struct scan_position){ 0 },
				     sink, err);

	while (rc >= 0 && (rc = merged_pipeline_next(p, &chunk, err)) > 0)
		rc = spool_add(spool, buffer_items(&chunk.bytes),
			       chunk.bytes.len / sizeof(struct spool_record),
			       err);
	buffer_release(&chunk.bytes);
	return rc;
}
