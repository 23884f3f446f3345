#include "model/scan/pipeline.h"

#include <sched.h>

#include "model/base/cancel.h"
#include "model/base/parallel.h"
#include "model/base/stats.h"
#include "model/scan/task_reader.h"

/* A caller that has taken this much is not `head`. */
#define EAGER_AFTER_BYTES (192 * KIB)
#define EAGER_AFTER_LANES 2
#define REMOTE_THREADS 16
/* The most that storage reads ahead for one part. */
#define PART_WEIGHT_BYTES (32 * MIB)

/* The output of one batch. */
struct piece {
	struct piece *next;
	struct scan_chunk chunk;
	bool ready;
	int rc;
	struct error err;
};

/* A task's file, shared by the lanes of its parts. */
struct job {
	struct sieve sieve;
	size_t task;
	size_t lanes; /* that still refer to it */
};

/* One part of a file. Lanes are listed in the order of their output. */
struct lane {
	struct lane *next;
	struct job *job;
	size_t weight;
	struct piece *first, *last;
	size_t queued_bytes;
	bool busy; /* a thread is decoding, and owns what follows */
	bool finished;
	/* The job has a further part, whose lane is still to be made. */
	bool has_sequel;

	struct part_cursor *cursor;
	size_t part;
	uint64_t row, wanted_from;
};

struct worker {
	struct pipeline *pipeline;
	struct column batch;
	struct sieve_scratch sieve;
	struct buffer scratch;
};

struct pipeline {
	const struct scan *scan;
	struct scan_position from;
	struct scan_sink sink;
	size_t max_threads, max_lanes, max_weight, max_queued_bytes;
	struct cancel token; /* of the threads */
	struct worker caller;
	pthread_t threads[PARALLEL_MAX];
	size_t thread_count;

	pthread_mutex_t lock; /* guards the rest, and lanes and pieces */
	pthread_cond_t work, progress;
	struct lane *lanes;
	/* Keeps its deletes loaded for the next, however tight memory is. */
	struct job *last_job;
	struct piece *spare;
	size_t next_task, lanes_done;
	uint64_t taken_bytes;
};

int pipeline_new(struct pipeline **out, const struct scan *scan,
		 struct scan_position from, struct scan_sink sink,
		 struct error *err)
{
	const struct environment *env = scan->layout->io.env;
	bool remote = scan->layout->is_remote;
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
	p->max_lanes = 4 * p->max_threads;
	stats_add(COUNT_OPEN_SCANS, 1);
	*out = p;
	return 0;
}

/* Moves to the first part from `lane->part` on that can give rows. */
static bool find_part(struct lane *lane, size_t *part)
{
	const struct sieve *sieve = &lane->job->sieve;
	const struct reader *reader = sieve->file.reader;

	while (*part < reader->part_count &&
	       !sieve_may_keep(
		       sieve,
		       MAX(reader->part_starts[*part], lane->wanted_from),
		       reader->part_starts[*part + 1]))
		++*part;
	return *part < reader->part_count;
}

/* Gives 1 if there are rows to read. */
static int begin_lane(struct pipeline *p, struct lane *lane,
		      struct piece *piece, bool *has_sequel, struct error *err)
{
	struct job *job = lane->job;
	const struct datafile *file = &job->sieve.file;
	size_t sequel;

	if (!job->sieve.task) {
		int known = p->sink.recall && !lane->wanted_from ?
				    p->sink.recall(p->sink.context, job->task,
						   &piece->chunk.skipped, err) :
				    0;

		if (known)
			return MIN(known, 0);
		TRY(sieve_open(&job->sieve, p->scan,
			       &p->scan->tasks.items[job->task], err));
	}
	if (!find_part(lane, &lane->part))
		return 0;
	sequel = lane->part + 1;
	*has_sequel = find_part(lane, &sequel);
	lane->row = file->reader->part_starts[lane->part];
	TRY(datafile_blame(file,
			   part_begin(&lane->cursor, file->reader, lane->part,
				      &file->projection, err),
			   err));
	return 1;
}

/* Gives 1 with the lane's next batch, which starts at *row. */
static int decode(struct worker *w, struct lane *lane, uint64_t *row,
		  struct error *err)
{
	const struct sieve *sieve = &lane->job->sieve;
	int rc = datafile_blame(&sieve->file,
				part_next(lane->cursor, &w->batch, err), err);

	*row = lane->row;
	if (rc > 0)
		lane->row += w->batch.count;
	if (rc <= 0 || !sieve_may_keep(sieve, lane->row,
				       lane->row + lane->cursor->rows_left)) {
		part_end(lane->cursor);
		lane->cursor = NULL;
	}
	return rc;
}

static int convert(struct worker *w, const struct job *job, uint64_t row,
		   struct piece *piece)
{
	const struct scan_sink *sink = &w->pipeline->sink;
	struct scan_rows rows = { .start = { job->task, row },
				  .change = job->sieve.task->change,
				  .scratch = &w->scratch };
	int rc;

	if (!sieve_may_keep(&job->sieve, piece->chunk.start.row,
			    row + w->batch.count))
		return 0;
	rc = sieve_select(&job->sieve, &w->batch, row,
			  piece->chunk.start.row - row, &w->sieve, &rows.rows,
			  &piece->err);
	if (rc == 0 && rows.rows.count)
		rc = sink->convert(sink->context, &rows, &piece->chunk.bytes,
				   &piece->err);
	return datafile_blame(&job->sieve.file, rc, &piece->err);
}

/* Does one batch. Enters and leaves with the lock held. */
static void work(struct worker *w, struct lane *lane, struct piece *piece)
{
	struct pipeline *p = w->pipeline;
	bool has_sequel = false;
	uint64_t row = 0;
	int rc = 1;

	pthread_mutex_unlock(&p->lock);
	if (!lane->cursor)
		rc = begin_lane(p, lane, piece, &has_sequel, &piece->err);
	if (rc > 0)
		rc = decode(w, lane, &row, &piece->err);
	piece->chunk.start =
		(struct scan_position){ lane->job->task,
					MAX(row, lane->wanted_from) };

	pthread_mutex_lock(&p->lock);
	lane->busy = false;
	lane->finished = !lane->cursor;
	lane->has_sequel |= has_sequel && rc >= 0;
	pthread_cond_signal(&p->work);
	if (rc > 0) {
		/* The lane outlives its pieces, and the job its lanes. */
		pthread_mutex_unlock(&p->lock);
		rc = convert(w, lane->job, row, piece);
		pthread_mutex_lock(&p->lock);
	}
	piece->rc = rc;
	piece->ready = true;
	lane->queued_bytes += piece->chunk.bytes.len;
	if (piece == p->lanes->first)
		pthread_cond_signal(&p->progress);
}

/* Adds a lane at *link: for the next part of `before`, or for the next task. */
static struct lane *add_lane(struct pipeline *p, struct lane **link,
			     struct lane *before)
{
	struct job *job = before ? before->job : calloc(1, sizeof(*job));
	struct lane *lane = job ? calloc(1, sizeof(*lane)) : NULL;

	if (!lane) {
		if (!before)
			free(job);
		return NULL;
	}
	if (before) {
		before->has_sequel = false;
		lane->part = before->part + 1;
	} else {
		job->task = p->next_task++;
	}
	job->lanes++;
	lane->job = job;
	lane->wanted_from = job->task == p->from.task ? p->from.row : 0;
	lane->weight =
		MIN((uint64_t)p->scan->tasks.items[job->task].entry->size_bytes,
		    PART_WEIGHT_BYTES);
	lane->next = *link;
	*link = lane;
	return lane;
}

/* Whether one more part may be open. Local files gain nothing from many. */
static bool has_room(const struct pipeline *p)
{
	size_t count = 0, open = 0, weight = 0;

	for (const struct lane *lane = p->lanes; lane; lane = lane->next) {
		count++;
		open += !lane->finished;
		weight += lane->finished ? 0 : lane->weight;
	}
	return count < p->max_lanes && open < p->max_threads &&
	       weight < p->max_weight;
}

/* The earliest lane that can go on. The first has a budget of its own. */
static struct lane *pick_lane(struct pipeline *p)
{
	struct lane **link = &p->lanes;
	size_t ahead_bytes = 0;

	for (struct lane *lane; (lane = *link); link = &lane->next) {
		ahead_bytes += lane == p->lanes ? 0 : lane->queued_bytes;
		if (ahead_bytes > p->max_queued_bytes && lane->first)
			return NULL;
		if (!lane->busy && !lane->finished &&
		    lane->queued_bytes <= p->max_queued_bytes)
			return lane;
		if (lane->has_sequel &&
		    ((lane == p->lanes && lane->finished) || has_room(p)))
			return add_lane(p, &lane->next, lane);
	}
	if (p->next_task < p->scan->tasks.count && (!p->lanes || has_room(p)))
		return add_lane(p, link, NULL);
	return NULL;
}

/* False if there is nothing to do, or no memory to do it with. */
static bool try_work(struct worker *w)
{
	struct pipeline *p = w->pipeline;
	struct lane *lane = pick_lane(p);
	struct piece *piece;

	if (lane && !p->spare)
		p->spare = calloc(1, sizeof(*p->spare));
	if (!lane || !p->spare)
		return false;
	piece = p->spare;
	p->spare = piece->next;
	piece->next = NULL;
	piece->ready = false;
	piece->chunk.bytes.len = piece->chunk.skipped = 0;
	*(lane->first ? &lane->last->next : &lane->first) = piece;
	lane->last = piece;
	lane->busy = true;
	pthread_cond_signal(&p->work); /* there may be more */
	work(w, lane, piece);
	return true;
}

static void release_worker(struct worker *w)
{
	column_release(&w->batch);
	sieve_scratch_release(&w->sieve);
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
				   p->lanes_done < EAGER_AFTER_LANES))
		return;
	while (p->thread_count < MIN(p->max_threads, PARALLEL_MAX) &&
	       thread_start(&p->threads[p->thread_count], run_worker, p))
		p->thread_count++;
}

static void free_pieces(struct piece *piece)
{
	while (piece) {
		struct piece *next = piece->next;

		buffer_release(&piece->chunk.bytes);
		free(piece);
		piece = next;
	}
}

static void free_job(struct job *job)
{
	if (job)
		sieve_release(&job->sieve);
	free(job);
}

static void drop_first_lane(struct pipeline *p)
{
	struct lane *lane = p->lanes;

	p->lanes = lane->next;
	p->lanes_done++;
	part_end(lane->cursor);
	free_pieces(lane->first);
	if (--lane->job->lanes == 0) {
		free_job(p->last_job);
		p->last_job = lane->job;
	}
	free(lane);
}

static int take_piece(struct pipeline *p, struct scan_chunk *chunk,
		      struct error *err)
{
	struct piece *piece = p->lanes->first;
	struct buffer used = chunk->bytes;

	if (piece->rc < 0) {
		*err = piece->err;
		return piece->rc;
	}
	p->lanes->first = piece->next;
	p->lanes->queued_bytes -= piece->chunk.bytes.len;
	p->taken_bytes += piece->chunk.bytes.len;
	*chunk = piece->chunk;
	piece->chunk.bytes = used;
	piece->next = p->spare;
	p->spare = piece;
	pthread_cond_signal(&p->work);
	return 1;
}

static int next_locked(struct pipeline *p, struct scan_chunk *chunk,
		       struct error *err)
{
	for (;;) {
		struct lane *lane = p->lanes;

		if (!lane && p->next_task >= p->scan->tasks.count)
			return 0;
		if (lane && lane->first && lane->first->ready)
			return take_piece(p, chunk, err);
		if (lane && !lane->first && lane->finished) {
			if (lane->has_sequel && !add_lane(p, &lane->next, lane))
				return error_memory(err);
			drop_first_lane(p);
			pthread_cond_signal(&p->work);
			continue;
		}
		start_threads(p);
		/* No one is at the next piece: quicker to do it than to ask. */
		if (lane && lane->first)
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
	while (p->lanes)
		drop_first_lane(p);
	free_job(p->last_job);
	free_pieces(p->spare);
	release_worker(&p->caller);
	free(p);
	stats_add(COUNT_OPEN_SCANS, -1);
}
