#include "model/export/sources.h"

#include "model/base/cancel.h"

/*
 * The kernel reads this far past what a program wants. A read that goes deeper
 * into a chunk shows that the chunk itself is wanted.
 */
#define OVERSHOOT_BYTES (2 * MIB)
#define DISORDER_BYTES (512 * KIB)
#define WINDOW_MAX_BYTES (16 * MIB)

static uint64_t end_of(struct file_range range)
{
	return range.offset + range.len;
}

static void lane_release(struct lane *lane)
{
	file_unref(lane->view);
	file_unref(lane->file);
}

static struct lane *find_lane(struct sources *s, uint32_t task, uint64_t offset)
{
	for (struct lane *lane = s->lanes; lane < s->lanes + SOURCE_LANES;
	     lane++)
		if (lane->task == task &&
		    offset - lane->window.offset < lane->window.len)
			return lane;
	return NULL;
}

/* A busy one only if all are. */
static struct lane *find_stalest(struct sources *s)
{
	struct lane *stalest = s->lanes;

	for (struct lane *lane = s->lanes; lane < s->lanes + SOURCE_LANES;
	     lane++)
		if (!lane->is_busy &&
		    (stalest->is_busy || lane->last_use < stalest->last_use))
			stalest = lane;
	return stalest;
}

/*
 * How long the run is that a read at `offset` goes on with. The kernel sends a
 * reader's requests slightly out of order, so it may start past the run's end.
 */
static uint64_t run_before(const struct sources *s, uint32_t task,
			   uint64_t offset)
{
	uint64_t longest = 0;

	for (const struct lane *lane = s->lanes; lane < s->lanes + SOURCE_LANES;
	     lane++)
		if (lane->task == task &&
		    offset - end_of(lane->window) < DISORDER_BYTES)
			longest = MAX(longest, lane->run_bytes);
	return longest;
}

/*
 * Takes in the rest of a chunk that is wanted, and more the longer a run has
 * been, so that a copy needs few requests and one column wastes little.
 */
static struct lane plan_lane(const struct sources *s,
			     const struct extent *extent,
			     struct file_range range)
{
	uint64_t run_bytes = run_before(s, extent->task, range.offset);
	size_t memory_bytes = s->scan->context->io.env->memory_bytes;
	uint64_t most = MIN(memory_bytes / 4 / SOURCE_LANES, WINDOW_MAX_BYTES);
	uint64_t end = end_of(range), ahead = run_bytes / 8;
	struct file *file = NULL;

	if (end > extent->from.offset + OVERSHOOT_BYTES)
		ahead = MAX(ahead, end_of(extent->from) - end);
	end = MIN(end + MIN(ahead, most), extent->file_size);
	for (size_t i = 0; i < SOURCE_LANES; i++) {
		const struct lane *other = &s->lanes[i];

		if (other->task != extent->task || !other->window.len)
			continue;
		file = other->file ? other->file : file;
		if (other->window.offset > range.offset)
			end = MIN(end, other->window.offset);
	}
	range.len = end - range.offset;
	return (struct lane){ extent->task, range, run_bytes + range.len,
			      .file = file ? file_ref(file) : NULL };
}

/*
 * Gives a lane that has the start of `range`, marked as busy. What it held for
 * another reader goes into `evicted`, to be let go of without the lock.
 */
static int take_lane(struct sources *s, const struct extent *extent,
		     struct file_range range, struct lane **out,
		     struct lane *evicted, struct error *err)
{
	struct lane *found, *before, *lane;

	for (;;) {
		found = find_lane(s, extent->task, range.offset);
		before = find_lane(s, extent->task, range.offset - 1);
		lane = found			  ? found :
		       before && !before->is_busy ? before :
						    find_stalest(s);
		if (!lane->is_busy)
			break;
		TRY(cancel_wait(&s->lane_free, &s->lock, err));
	}
	if (!found) {
		*evicted = *lane;
		*lane = plan_lane(s, extent, range);
	}
	lane->is_busy = true;
	lane->last_use = ++s->uses;
	*out = lane;
	return 0;
}

static int open_file(struct sources *s, struct lane *lane,
		     const struct extent *extent, const char *location,
		     struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;
	uint64_t size;

	TRY(file_io_open(&s->scan->context->io, location, &file, err));
	TRY(file_size(file, &size, err));
	if (size != extent->file_size)
		return error_damaged(err, "it has changed since it was read");
	/* Other lanes share it, and look for it under the lock. */
	pthread_mutex_lock(&s->lock);
	lane->file = file_ref(file);
	pthread_mutex_unlock(&s->lock);
	return 0;
}

static int read_lane(struct sources *s, struct lane *lane,
		     const struct extent *extent, struct file_range range,
		     char *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	const struct scan_task *task = &s->scan->tasks.items[extent->task];
	int rc = 0;

	TRY(locator_resolve(&s->scan->context->locator,
			    manifest_entry_path(task->entry), &location, err));
	if (!lane->file)
		rc = open_file(s, lane, extent, buffer_text(&location), err);
	if (rc == 0 && !lane->view)
		rc = file_expect(lane->file, &lane->window, 1, &lane->view,
				 err);
	if (rc == 0)
		rc = file_read(lane->view, range.offset, range.len, out, err);
	return error_wrap(err, rc, "data file %s", buffer_text(&location));
}

/* Shortens `range` to what one lane has of it, and reads that. */
static int read_front(struct sources *s, const struct extent *extent,
		      struct file_range *range, char *out, struct error *err)
{
	struct lane *lane, evicted = { 0 };
	int rc;

	pthread_mutex_lock(&s->lock);
	rc = take_lane(s, extent, *range, &lane, &evicted, err);
	pthread_mutex_unlock(&s->lock);
	TRY(rc);
	lane_release(&evicted);
	range->len = MIN(range->len, end_of(lane->window) - range->offset);
	rc = read_lane(s, lane, extent, *range, out, err);

	pthread_mutex_lock(&s->lock);
	lane->is_busy = false;
	pthread_cond_broadcast(&s->lane_free);
	pthread_mutex_unlock(&s->lock);
	return rc;
}

int sources_read(struct sources *s, const struct extent *extent,
		 struct file_range range, char *out, struct error *err)
{
	for (uint64_t done = 0; done < range.len;) {
		struct file_range front = { range.offset + done,
					    range.len - done };

		TRY(read_front(s, extent, &front, out + done, err));
		done += front.len;
	}
	return 0;
}

void sources_release(struct sources *s)
{
	for (size_t i = 0; i < SOURCE_LANES; i++)
		lane_release(&s->lanes[i]);
}
