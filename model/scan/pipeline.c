#include "model/scan/pipeline.h"

#include <sched.h>

#include "model/base/cancel.h"
#include "model/base/parallel.h"
#include "model/base/stats.h"
#include "model/scan/task_reader.h"

/* A caller that has taken this much is not `head`. */
#define EAGER_AFTER_BYTES (192 * KIB)
#define EAGER_AFTER_PARTS 2
#define REMOTE_THREADS 16
/* The most that storage reads ahead for one part. */
#define PART_WEIGHT_BYTES (32 * MIB)

/* The output of one batch. */
struct batch_output {
	struct batch_output *next;
	struct scan_chunk chunk;
	bool ready;
	int rc;
	struct error err;
};

/* A task's file, shared by its open parts. */
struct open_task {
	struct task_reader task_reader;
	size_t index;
	size_t parts; /* that still refer to it */
};

/* One part of a file. Parts are listed in the order of their output. */
struct open_part {
	struct open_part *next;
	struct open_task *task;
	size_t weight;
	struct batch_output *first, *last;
	size_t queued_bytes;
	bool busy; /* a thread is decoding, and owns what follows */
	bool finished;
	/* The task has a further part, which is still to be opened. */
	bool has_sequel;

	struct part_cursor *cursor;
	size_t index;
	uint64_t row, wanted_from;
};

struct worker {
	struct pipeline *pipeline;
	struct column batch;
	struct task_scratch selecting;
	struct buffer scratch;
};

struct pipeline {
	const struct scan *scan;
	struct scan_position from;
	struct scan_sink sink;
	size_t max_threads, max_parts, max_weight, max_queued_bytes;
	struct cancel token; /* of the threads */
	struct worker caller;
	pthread_t threads[PARALLEL_MAX];
	size_t thread_count;

	pthread_mutex_t lock; /* guards the rest, and parts and outputs */
	pthread_cond_t work, progress;
	struct open_part *parts;
	/* Keeps its deletes loaded for the next, however tight memory is. */
	struct open_task *last_task;
	struct batch_output *spare;
	size_t next_task, parts_done;
	uint64_t taken_bytes;
};

int pipeline_new(struct pipeline **out, const struct scan *scan,
		 struct scan_position from, struct scan_sink sink,
		 struct error *err)
{
	const struct environment *env = scan->context->io.env;
	bool remote = scan->context->is_remote;
	struct pipeline *p = malloc(sizeof(*p));

	if (!p)
		return error_memory(err);
	*p = (struct pipeline){
		.scan = scan,
		.from = from,
		.sink = sink,
		.max_threads = remote ? MAX(env->threads, REMOTE_THREADS) :
					env->threads,
		.max_weight = env->memory_bytes / 2,
		.max_queued_bytes =
			MIN(env->memory_bytes / 8, env->threads * 2 * MIB),
		.caller = { p },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.work = PTHREAD_COND_INITIALIZER,
		.progress = PTHREAD_COND_INITIALIZER,
		.next_task = from.task,
	};
	p->max_parts = 4 * p->max_threads;
	stats_add(COUNT_OPEN_SCANS, 1);
	*out = p;
	return 0;
}

/* Moves to the first part from *index on that can give rows. */
static bool find_part(struct open_part *part, size_t *index)
{
	const struct task_reader *task_reader = &part->task->task_reader;
	const struct reader *reader = task_reader->file.reader;

	while (*index < reader->part_count &&
	       !task_reader_may_keep(
		       task_reader,
		       MAX(reader->part_starts[*index], part->wanted_from),
		       reader->part_starts[*index + 1]))
		++*index;
	return *index < reader->part_count;
}

/* Gives 1 if there are rows to read. */
static int begin_part(struct pipeline *p, struct open_part *part,
		      struct batch_output *output, bool *has_sequel,
		      struct error *err)
{
	struct open_task *task = part->task;
	const struct datafile *file = &task->task_reader.file;
	size_t sequel;

	if (!task->task_reader.task) {
		int known =
			p->sink.recall && !part->wanted_from ?
				p->sink.recall(p->sink.context, task->index,
					       &output->chunk.skipped, err) :
				0;

		if (known)
			return MIN(known, 0);
		TRY(task_reader_open(&task->task_reader, p->scan,
				     &p->scan->tasks.items[task->index], err));
	}
	if (!find_part(part, &part->index))
		return 0;
	sequel = part->index + 1;
	*has_sequel = find_part(part, &sequel);
	part->row = file->reader->part_starts[part->index];
	TRY(datafile_blame(file,
			   part_begin(&part->cursor, file->reader, part->index,
				      &file->projection, err),
			   err));
	return 1;
}

/* Gives 1 with the part's next batch, which starts at *row. */
static int decode(struct worker *w, struct open_part *part, uint64_t *row,
		  struct error *err)
{
	const struct task_reader *task_reader = &part->task->task_reader;
	int rc = datafile_blame(&task_reader->file,
				part_next(part->cursor, &w->batch, err), err);

	*row = part->row;
	if (rc > 0)
		part->row += w->batch.count;
	if (rc <= 0 ||
	    !task_reader_may_keep(task_reader, part->row,
				  part->row + part->cursor->rows_left)) {
		part_end(part->cursor);
		part->cursor = NULL;
	}
	return rc;
}

static int convert(struct worker *w, const struct open_task *task, uint64_t row,
		   struct batch_output *output)
{
	const struct scan_sink *sink = &w->pipeline->sink;
	struct scan_rows rows = { .start = { task->index, row },
				  .change = task->task_reader.task->change,
				  .scratch = &w->scratch };
	int rc;

	if (!task_reader_may_keep(&task->task_reader, output->chunk.start.row,
				  row + w->batch.count))
		return 0;
	rc = task_reader_select(&task->task_reader, &w->batch, row,
				output->chunk.start.row - row, &w->selecting,
				&rows.rows, &output->err);
	if (rc == 0 && rows.rows.count)
		rc = sink->convert(sink->context, &rows, &output->chunk.bytes,
				   &output->err);
	return datafile_blame(&task->task_reader.file, rc, &output->err);
}

/* Does one batch. Enters and leaves with the lock held. */
static void work(struct worker *w, struct open_part *part,
		 struct batch_output *output)
{
	struct pipeline *p = w->pipeline;
	bool has_sequel = false;
	uint64_t row = 0;
	int rc = 1;

	pthread_mutex_unlock(&p->lock);
	if (!part->cursor)
		rc = begin_part(p, part, output, &has_sequel, &output->err);
	if (rc > 0)
		rc = decode(w, part, &row, &output->err);
	output->chunk.start =
		(struct scan_position){ part->task->index,
					MAX(row, part->wanted_from) };

	pthread_mutex_lock(&p->lock);
	part->busy = false;
	part->finished = !part->cursor;
	part->has_sequel |= has_sequel && rc >= 0;
	pthread_cond_signal(&p->work);
	if (rc > 0) {
		/* The part outlives its outputs, and the task its parts. */
		pthread_mutex_unlock(&p->lock);
		rc = convert(w, part->task, row, output);
		pthread_mutex_lock(&p->lock);
	}
	output->rc = rc;
	output->ready = true;
	part->queued_bytes += output->chunk.bytes.len;
	if (output == p->parts->first)
		pthread_cond_signal(&p->progress);
}

/* Adds a part at *link: for the next part of `before`, or for the next task. */
static struct open_part *add_part(struct pipeline *p, struct open_part **link,
				  struct open_part *before)
{
	struct open_task *task =
		before ? before->task : calloc(1, sizeof(*task));
	struct open_part *part = task ? calloc(1, sizeof(*part)) : NULL;

	if (!part) {
		if (!before)
			free(task);
		return NULL;
	}
	if (before) {
		before->has_sequel = false;
		part->index = before->index + 1;
	} else {
		task->index = p->next_task++;
	}
	task->parts++;
	part->task = task;
	part->wanted_from = task->index == p->from.task ? p->from.row : 0;
	part->weight = MIN(
		(uint64_t)p->scan->tasks.items[task->index].entry->size_bytes,
		PART_WEIGHT_BYTES);
	part->next = *link;
	*link = part;
	return part;
}

/* Whether one more part may be open. Local files gain nothing from many. */
static bool has_room(const struct pipeline *p)
{
	size_t count = 0, open = 0, weight = 0;

	for (const struct open_part *part = p->parts; part; part = part->next) {
		count++;
		open += !part->finished;
		weight += part->finished ? 0 : part->weight;
	}
	return count < p->max_parts && open < p->max_threads &&
	       weight < p->max_weight;
}

/* The earliest part that can go on. The first has a budget of its own. */
static struct open_part *pick_part(struct pipeline *p)
{
	struct open_part **link = &p->parts;
	size_t ahead_bytes = 0;

	for (struct open_part *part; (part = *link); link = &part->next) {
		ahead_bytes += part == p->parts ? 0 : part->queued_bytes;
		if (ahead_bytes > p->max_queued_bytes && part->first)
			return NULL;
		if (!part->busy && !part->finished &&
		    part->queued_bytes <= p->max_queued_bytes)
			return part;
		if (part->has_sequel &&
		    ((part == p->parts && part->finished) || has_room(p)))
			return add_part(p, &part->next, part);
	}
	if (p->next_task < p->scan->tasks.count && (!p->parts || has_room(p)))
		return add_part(p, link, NULL);
	return NULL;
}

/* False if there is nothing to do, or no memory to do it with. */
static bool try_work(struct worker *w)
{
	struct pipeline *p = w->pipeline;
	struct open_part *part = pick_part(p);
	struct batch_output *output;

	if (part && !p->spare)
		p->spare = calloc(1, sizeof(*p->spare));
	if (!part || !p->spare)
		return false;
	output = p->spare;
	p->spare = output->next;
	output->next = NULL;
	output->ready = false;
	output->chunk.bytes.len = output->chunk.skipped = 0;
	*(part->first ? &part->last->next : &part->first) = output;
	part->last = output;
	part->busy = true;
	pthread_cond_signal(&p->work); /* there may be more */
	work(w, part, output);
	return true;
}

static void release_worker(struct worker *w)
{
	column_release(&w->batch);
	task_scratch_release(&w->selecting);
	buffer_release(&w->scratch);
}

static void *run_worker(void *pipeline)
{
	struct worker w = { pipeline };
	struct pipeline *p = pipeline;

	/* So that waking one never delays a reply to the reader. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH,
			      &(struct sched_param){ 0 });
	cancel_adopt(&p->token);
	pthread_mutex_lock(&p->lock);
	while (!p->token.requested)
		if (!try_work(&w))
			pthread_cond_wait(&p->work, &p->lock);
	pthread_mutex_unlock(&p->lock);
	release_worker(&w);
	return NULL;
}

static void start_threads(struct pipeline *p)
{
	if (p->max_threads < 2 || (p->taken_bytes < EAGER_AFTER_BYTES &&
				   p->parts_done < EAGER_AFTER_PARTS))
		return;
	while (p->thread_count < MIN(p->max_threads, PARALLEL_MAX) &&
	       thread_start(&p->threads[p->thread_count], run_worker, p))
		p->thread_count++;
}

static void free_outputs(struct batch_output *output)
{
	while (output) {
		struct batch_output *next = output->next;

		buffer_release(&output->chunk.bytes);
		free(output);
		output = next;
	}
}

static void free_task(struct open_task *task)
{
	if (task)
		task_reader_release(&task->task_reader);
	free(task);
}

static void drop_first_part(struct pipeline *p)
{
	struct open_part *part = p->parts;

	p->parts = part->next;
	p->parts_done++;
	part_end(part->cursor);
	free_outputs(part->first);
	if (--part->task->parts == 0) {
		free_task(p->last_task);
		p->last_task = part->task;
	}
	free(part);
}

static int take_output(struct pipeline *p, struct scan_chunk *chunk,
		       struct error *err)
{
	struct batch_output *output = p->parts->first;
	struct buffer used = chunk->bytes;

	if (output->rc < 0) {
		*err = output->err;
		return output->rc;
	}
	p->parts->first = output->next;
	p->parts->queued_bytes -= output->chunk.bytes.len;
	p->taken_bytes += output->chunk.bytes.len;
	*chunk = output->chunk;
	output->chunk.bytes = used;
	output->next = p->spare;
	p->spare = output;
	pthread_cond_signal(&p->work);
	return 1;
}

static int next_locked(struct pipeline *p, struct scan_chunk *chunk,
		       struct error *err)
{
	for (;;) {
		struct open_part *part = p->parts;

		if (!part && p->next_task >= p->scan->tasks.count)
			return 0;
		if (part && part->first && part->first->ready)
			return take_output(p, chunk, err);
		if (part && !part->first && part->finished) {
			if (part->has_sequel && !add_part(p, &part->next, part))
				return error_memory(err);
			drop_first_part(p);
			pthread_cond_signal(&p->work);
			continue;
		}
		start_threads(p);
		/* No one is at the next batch: quicker to do it than to ask. */
		if (part && part->first)
			TRY(cancel_wait(&p->progress, &p->lock, err));
		else if (!try_work(&p->caller))
			return error_memory(err);
	}
}

int pipeline_next(struct pipeline *p, struct scan_chunk *chunk,
		  struct error *err)
{
	int rc = cancel_check(err);

	pthread_mutex_lock(&p->lock);
	if (rc == 0)
		rc = next_locked(p, chunk, err);
	pthread_mutex_unlock(&p->lock);
	return rc;
}

void pipeline_free(struct pipeline *p)
{
	if (!p)
		return;
	pthread_mutex_lock(&p->lock);
	p->token.requested = true;
	pthread_cond_broadcast(&p->work);
	pthread_mutex_unlock(&p->lock);
	while (p->thread_count)
		pthread_join(p->threads[--p->thread_count], NULL);
	while (p->parts)
		drop_first_part(p);
	free_task(p->last_task);
	free_outputs(p->spare);
	release_worker(&p->caller);
	free(p);
	stats_add(COUNT_OPEN_SCANS, -1);
}
