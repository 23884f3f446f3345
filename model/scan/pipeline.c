/*
 * How a scan runs in parallel and yet comes out in order.
 *
 * The open parts form a list, in the order of their output, and each has a
 * queue of outputs, one for each batch. A thread that wants work takes the
 * earliest part that nobody is decoding, and reserves the next place in its
 * queue. It decodes a batch, lets go of the part, and only then converts the
 * batch. So threads overlap within a part as well as across parts and files,
 * and the order is fixed before any of them finishes. The caller takes outputs
 * from the front of the first part. A failure waits in its place like any other
 * output, so the caller gets all the rows before it.
 *
 * The caller is a worker too: if nobody is at the batch that it needs, it does
 * that batch itself. The first part is always allowed to open and to advance.
 * These two rules are why a scan ends whatever the budget says, and all the
 * rest is only speed:
 *
 * - Threads, and parts after the first, are earned. The caller's `credit` grows
 *   with the output that it takes, and with the rows and parts that it passes,
 *   so that `head` costs one part and no thread, while a filter that keeps
 *   nothing soon has them all.
 * - They come out of the mount's budget, in equal shares between scans.
 * - They are given back. A thread that finds no work ends, and a pipeline that
 *   is left alone drops its parts, to open them again at `resume`.
 * - A small local file is done sooner than a thread wakes. So one thread sees
 *   it through, many may lie finished, and nobody is woken for just one.
 */
#include "model/scan/pipeline.h"

#include <assert.h>
#include <malloc.h>
#include <sched.h>

#include "model/base/cancel.h"
#include "model/base/crew.h"
#include "model/base/idler.h"
#include "model/base/stats.h"
#include "model/scan/open_part.h"

/* A caller with this much credit is not `head`. */
#define EAGER_CREDIT (192 * KIB)
/* The least credit for a row and for a part, even if they give no output. */
#define ROW_CREDIT 8
#define FILTERED_ROW_CREDIT 256
#define PART_CREDIT (EAGER_CREDIT / 2)
/* The bytes of files that may be open for each unit of credit. */
#define WEIGHT_PER_CREDIT 8
/* The most that storage reads ahead for one part. */
#define PART_WEIGHT_BYTES (32 * MIB)
/* Guesses: a column's page and dictionary, and how much a file unpacks. */
#define COLUMN_BYTES (32 * KIB)
#define UNPACKING 4
#define REMOTE_THREADS 16
#define MOST_SMALL_PARTS 64
#define SMALL_FILE_ROWS 16384 /* as a few bytes can unpack to millions */
/* A thread ends after this long without work. */
#define LINGER_MS 200

struct pipeline {
	const struct scan *scan;
	struct scan_sink sink;
	size_t max_threads, max_parts, max_queued_bytes;
	struct cancel token; /* of the threads */

	struct idler idler; /* guards the next three */
	struct worker caller;
	struct crew crew;
	bool is_awake; /* it has a share of the budget */

	pthread_mutex_t lock; /* guards the rest, and parts and outputs */
	pthread_cond_t work, progress;
	struct open_part *parts;
	size_t part_count;
	/* Keeps its deletes loaded for the next, however tight memory is. */
	struct open_task *last_task;
	struct batch_output *spare;
	struct scan_position from;   /* where the first part began */
	struct scan_position resume; /* just past what the caller has taken */
	size_t next_task;
	uint64_t credit;
};

static void help(void *pipeline);
static bool rest(struct idler *idler);

int pipeline_new(struct pipeline **out, const struct scan *scan,
		 struct scan_position from, struct scan_sink sink,
		 struct error *err)
{
	const struct environment *env = scan->context->io.env;
	size_t threads = scan->context->is_remote ?
				 MAX(env->threads, REMOTE_THREADS) :
				 env->threads;
	const struct cancel *token = cancel_current();
	struct pipeline *p = malloc(sizeof(*p));

	if (!p)
		return error_memory(err);
	*p = (struct pipeline){
		.scan = scan,
		.sink = sink,
		.max_threads = threads,
		.max_parts = 4 * threads,
		.max_queued_bytes = env->threads * 2 * MIB,
		.token.allowance_bytes = token ? token->allowance_bytes : NULL,
		.idler = { TURN_INITIALIZER, rest },
		.crew = { crew_resource(threads), help, p },
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		.work = PTHREAD_COND_INITIALIZER,
		.progress = PTHREAD_COND_INITIALIZER,
		.from = from,
		.resume = from,
		.next_task = from.task,
	};
	stats_add(COUNT_OPEN_SCANS, 1);
	*out = p;
	return 0;
}

static uint64_t file_bytes(const struct pipeline *p, size_t task)
{
	return (uint64_t)p->scan->tasks.items[task].entry->size_bytes;
}

static bool is_small(const struct pipeline *p, size_t task)
{
	return !p->scan->context->is_remote &&
	       file_bytes(p, task) <= SMALL_FILE_BYTES &&
	       p->scan->tasks.items[task].entry->record_count <=
		       SMALL_FILE_ROWS;
}

/* Does one batch. Enters and leaves with the lock held. */
static void work(struct pipeline *p, struct worker *w, struct open_part *part,
		 struct batch_output *output)
{
	/* No other thread gets at a small part until the batch is done. */
	const bool keeps_part = is_small(p, part->task->index);
	bool has_sequel = false, ends_file;
	uint64_t row = 0;
	int rc = 1;

	pthread_mutex_unlock(&p->lock);
	if (!part_reader_has_more(&part->reader))
		rc = open_part_begin(part, w, p->scan, &p->sink, output,
				     &has_sequel);
	if (rc > 0)
		rc = open_part_decode(part, w, &row, &output->err);
	output->chunk.start =
		(struct scan_position){ part->task->index,
					MAX(row, part->wanted_from) };
	output->end_row = part->row;

	pthread_mutex_lock(&p->lock);
	part->busy = keeps_part;
	part->finished = !part_reader_has_more(&part->reader);
	part->has_sequel |= has_sequel && rc >= 0;
	/* With no other part left or to come, nobody else can use the file. */
	ends_file = keeps_part && part->finished && !part->has_sequel &&
		    part->task->parts == 1;
	if (!keeps_part)
		pthread_cond_signal(&p->work);
	/* The part outlives its outputs, and the task its parts. */
	pthread_mutex_unlock(&p->lock);
	if (rc > 0)
		rc = worker_convert(w, &p->sink, part->task, row, output);
	if (ends_file)
		task_reader_close(&part->task->task_reader);

	pthread_mutex_lock(&p->lock);
	if (keeps_part)
		part->busy = false;
	output->rc = rc;
	output->ready = true;
	part->queued_bytes +=
		budget_take(BUDGET_QUEUED_BYTES, output->chunk.bytes.len,
			    output->chunk.bytes.len);
	if (output == p->parts->first)
		pthread_cond_signal(&p->progress);
}

/* The most of its file that a part of the task holds as it is stored. */
static size_t weight_of(const struct pipeline *p, size_t task)
{
	return MIN(file_bytes(p, task), PART_WEIGHT_BYTES);
}

/* About what it holds unpacked, which matters with thousands of columns. */
static size_t unpacked_bytes(const struct pipeline *p, size_t task)
{
	return MIN(p->scan->wanted.child_count * COLUMN_BYTES / UNPACKING,
		   file_bytes(p, task)) *
	       UNPACKING;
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
	p->part_count++;
	part->task = task;
	part->wanted_from = task->index == p->from.task ? p->from.row : 0;
	part->weight = weight_of(p, task->index);
	part->next = *link;
	*link = part;
	return part;
}

/* How many parts there may be, for one of that task to be the last. */
static size_t most_parts(const struct pipeline *p, size_t task)
{
	size_t earned = MIN(p->credit / PART_CREDIT, MOST_SMALL_PARTS);

	return MAX(p->max_parts, is_small(p, task) ? earned : 0);
}

/* Among small files, waits until there is room for many. */
static void offer_work(struct pipeline *p)
{
	if (!p->parts || !is_small(p, p->parts->task->index) ||
	    p->part_count <= most_parts(p, p->parts->task->index) / 2)
		pthread_cond_signal(&p->work);
}

/*
 * Whether a part of the task may open too. Local files gain nothing from many.
 */
static bool has_room(const struct pipeline *p, size_t task)
{
	size_t open = 0, weight = weight_of(p, task);
	size_t share = budget_share(BUDGET_FETCHED_BYTES);

	if (p->part_count >= most_parts(p, task) ||
	    weight > budget_left(BUDGET_FETCHED_BYTES))
		return false;
	for (const struct open_part *part = p->parts; part; part = part->next) {
		open += !part->finished;
		weight += part->finished ? 0 : part->weight;
	}
	return open < p->max_threads &&
	       weight <= p->credit * WEIGHT_PER_CREDIT && weight <= share &&
	       (open + 1) * unpacked_bytes(p, task) <= share;
}

/* The earliest part that can go on. The first has a budget of its own. */
static struct open_part *pick_part(struct pipeline *p)
{
	struct open_part **link = &p->parts;
	size_t left = budget_left(BUDGET_QUEUED_BYTES);
	size_t share = budget_share(BUDGET_QUEUED_BYTES);
	size_t first_bytes = left ? MIN(p->max_queued_bytes, share) : 0;
	/*
	 * Only one thread at a time can unpack the first part's pages, and the
	 * others fill those gaps with later parts for as long as they may.
	 */
	size_t later_bytes =
		left ? MIN(MAX(first_bytes, p->credit / 2), share) : 0;
	size_t ahead_bytes = 0;

	for (struct open_part *part; (part = *link); link = &part->next) {
		ahead_bytes += part == p->parts ? 0 : part->queued_bytes;
		if (ahead_bytes > later_bytes && part->first)
			return NULL;
		if (!part->busy && !part->finished &&
		    (part != p->parts || part->queued_bytes <= first_bytes))
			return part;
		if (part->has_sequel && ((part == p->parts && part->finished) ||
					 has_room(p, part->task->index)))
			return add_part(p, &part->next, part);
	}
	if (p->next_task < p->scan->tasks.count &&
	    (!p->parts || has_room(p, p->next_task)))
		return add_part(p, link, NULL);
	return NULL;
}

/* False if there is nothing to do, or no memory to do it with. */
static bool try_work(struct pipeline *p, struct worker *w)
{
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
	offer_work(p); /* there may be more */
	work(p, w, part, output);
	return true;
}

static void help(void *pipeline)
{
	struct worker w = { 0 };
	struct pipeline *p = pipeline;

	/* So that waking one never delays a reply to the reader. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH,
			      &(struct sched_param){ 0 });
	cancel_adopt(&p->token);
	pthread_mutex_lock(&p->lock);
	while (!p->token.requested && !crew_is_too_large(&p->crew) &&
	       (try_work(p, &w) || clock_wait(&p->work, &p->lock, LINGER_MS)))
		continue;
	pthread_mutex_unlock(&p->lock);
	worker_release(&w);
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

	assert(!part->busy);
	p->parts = part->next;
	p->part_count--;
	p->credit += MAX(part->weight, PART_CREDIT);
	budget_give(BUDGET_QUEUED_BYTES, part->queued_bytes);
	part_reader_release(&part->reader);
	free_outputs(part->first);
	/* Else each of malloc's arenas comes to keep that much for itself. */
	if (unpacked_bytes(p, part->task->index) > PART_WEIGHT_BYTES)
		malloc_trim(0);
	if (--part->task->parts == 0) {
		free_task(p->last_task);
		p->last_task = part->task;
	}
	free(part);
}

/* A filter's output says little of the work that it takes. */
static uint64_t row_credit(const struct pipeline *p)
{
	return selection_filter(p->scan->selection) ? FILTERED_ROW_CREDIT :
						      ROW_CREDIT;
}

static void note_progress(struct pipeline *p, const struct batch_output *output)
{
	const struct scan_chunk *chunk = &output->chunk;
	uint64_t rows =
		output->end_row - MIN(chunk->start.row, output->end_row);

	assert(chunk->start.task >= p->resume.task);
	p->credit += MAX(chunk->bytes.len, rows * row_credit(p));
	if (chunk->skipped)
		p->resume = (struct scan_position){ chunk->start.task + 1 };
	else if (rows || chunk->start.task > p->resume.task)
		p->resume = (struct scan_position){ chunk->start.task,
						    output->end_row };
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
	budget_give(BUDGET_QUEUED_BYTES, output->chunk.bytes.len);
	note_progress(p, output);
	*chunk = output->chunk;
	output->chunk.bytes = used;
	output->next = p->spare;
	p->spare = output;
	offer_work(p);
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
			offer_work(p);
			continue;
		}
		if (p->max_threads > 1 && p->credit >= EAGER_CREDIT)
			crew_grow(&p->crew, p->max_threads);
		/* No one is at the next batch: quicker to do it than to ask. */
		if (part && part->first)
			TRY(cancel_wait(&p->progress, &p->lock, err));
		else if (!try_work(p, &p->caller))
			return error_memory(err);
	}
}

static void set_awake(struct pipeline *p, bool is_awake)
{
	void (*count)(enum resource) = is_awake ? budget_join : budget_leave;

	if (p->is_awake == is_awake)
		return;
	p->is_awake = is_awake;
	count(BUDGET_FETCHED_BYTES);
	count(BUDGET_QUEUED_BYTES);
}

int pipeline_next(struct pipeline *p, struct scan_chunk *chunk,
		  struct error *err)
{
	int rc;

	TRY(cancel_check(err));
	TRY(idler_enter(&p->idler, err));
	set_awake(p, true);
	pthread_mutex_lock(&p->lock);
	rc = next_locked(p, chunk, err);
	pthread_mutex_unlock(&p->lock);
	idler_leave(&p->idler);
	return rc;
}

/* Waits for the threads, and frees all that has been opened or read ahead. */
static void drop_everything(struct pipeline *p)
{
	crew_await(&p->crew);
	while (p->parts)
		drop_first_part(p);
	free_task(p->last_task);
	free_outputs(p->spare);
	worker_release(&p->caller);
	p->last_task = NULL;
	p->spare = NULL;
	set_awake(p, false);
}

static bool rest(struct idler *idler)
{
	struct pipeline *p = CONTAINER_OF(idler, struct pipeline, idler);

	/* One may be waiting for storage, which must not hold up the sweep. */
	if (p->crew.running)
		return false;
	drop_everything(p);
	p->from = p->resume;
	p->next_task = p->resume.task;
	p->credit = 0;
	return true;
}

void pipeline_free(struct pipeline *p)
{
	if (!p)
		return;
	idler_release(&p->idler);
	pthread_mutex_lock(&p->lock);
	p->token.requested = true;
	pthread_cond_broadcast(&p->work);
	pthread_mutex_unlock(&p->lock);
	drop_everything(p);
	free(p);
	stats_add(COUNT_OPEN_SCANS, -1);
}
