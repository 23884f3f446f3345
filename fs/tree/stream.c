#include "fs/tree/stream.h"

#include <assert.h>

#include "fs/report/activity.h"
#include "fs/tree/seek_index.h"
#include "model/base/budget.h"
#include "model/base/idler.h"

/* The kernel's read-ahead arrives out of order by up to this much. */
#define KEEP_BYTES (2 * MIB)
/* A reader going backwards, as tac does, is served in strides of up to this. */
#define MOST_BACK_BYTES (32 * MIB)
/* Rendering through a gap this small beats starting again. */
#define SMALL_GAP_BYTES (4 * MIB)
/* Smaller chunks are merged, which bounds the pieces of one read. */
#define SMALL_CHUNK_BYTES (64 * KIB)
#define MOST_PIECES 64

struct stream {
	struct content content;
	struct node *node;
	struct seek_index *index;
	struct buffer path;
	struct activity activity;

	struct idler idler; /* guards the rest */
	struct feed *feed;  /* goes on from `end`; NULL when there is none */
	struct feed_chunk chunk;      /* the next one's buffer */
	VECTOR(struct buffer) window; /* the text from `start` up to `end` */
	uint64_t start, end;
	char last_byte;	     /* the one before `end` */
	uint64_t read_until; /* where the latest read ended */
	size_t back_bytes;   /* taken from the budget */
};

/* Forgets text that ends at or before `offset`. */
static void trim(struct stream *s, uint64_t offset)
{
	size_t gone = 0;

	for (; gone < s->window.count &&
	       s->start + s->window.items[gone].len <= offset;
	     gone++) {
		s->start += s->window.items[gone].len;
		if (s->chunk.text.data)
			buffer_release(&s->window.items[gone]);
		else
			s->chunk.text = s->window.items[gone];
	}
	s->window.count -= gone;
	if (gone)
		memmove(s->window.items, s->window.items + gone,
			s->window.count * sizeof(*s->window.items));
}

static void stop(struct stream *s)
{
	feed_free(s->feed);
	s->feed = NULL;
	activity_end(&s->activity);
}

static int restart(struct stream *s, uint64_t offset, struct error *err)
{
	struct seek_point point = seek_index_before(s->index, offset);

	stop(s);
	trim(s, UINT64_MAX);
	s->start = s->end = point.offset;
	activity_begin(&s->activity, buffer_text(&s->path), "reading");
	return s->node->report->open(
		&s->feed,
		&(struct feed_request){ .subject = &s->node->subject,
					.variant = s->node->report->variant,
					.from = point.position },
		err);
}

static int append(struct stream *s, struct error *err)
{
	struct buffer *last =
		s->window.count ? &s->window.items[s->window.count - 1] : NULL;
	size_t len = s->chunk.text.len;

	s->last_byte = feed_chunk_last_byte(&s->chunk);
	TRY(seek_index_offer(
		s->index, (struct seek_point){ s->end, s->chunk.start }, err));
	if (s->window.count && last->len < SMALL_CHUNK_BYTES && !last->failed) {
		buffer_put(last, buffer_span(&s->chunk.text));
		TRY(buffer_check(last, err));
	} else {
		TRY(vector_add(&s->window, err, s->chunk.text));
		s->chunk.text = (struct buffer){ 0 };
	}
	s->activity.bytes = s->end += len;
	return 0;
}

static void set_stride(struct stream *s, size_t wanted_bytes)
{
	budget_give(BUDGET_STRIDE_BYTES, s->back_bytes);
	s->back_bytes = budget_take(BUDGET_STRIDE_BYTES, MIN(wanted_bytes, MIB),
				    wanted_bytes);
}

/* Makes the window reach from `offset` to `until`, or to the file's end. */
static int cover(struct stream *s, uint64_t offset, uint64_t until,
		 struct error *err)
{
	if (offset < s->start) {
		set_stride(s, MIN(s->back_bytes * 4 + MIB, MOST_BACK_BYTES));
		TRY(restart(s, offset - MIN(offset, s->back_bytes), err));
	} else if (until > s->end &&
		   (!s->feed ||
		    (offset > s->end + SMALL_GAP_BYTES &&
		     seek_index_before(s->index, offset).offset > s->end))) {
		TRY(restart(s, offset, err));
	}
	while (s->end < until) {
		int more = s->feed->next(s->feed, &s->chunk, err);

		TRY(more);
		if (!more) {
			stop(s);
			return seek_index_end(s->index, s->node, s->end,
					      s->last_byte, err);
		}
		if (s->chunk.text.len)
			TRY(append(s, err));
		trim(s, offset - MIN(offset, KEEP_BYTES + s->back_bytes));
	}
	if (s->end == s->node->size)
		stop(s);
	return 0;
}

static int deliver(const struct stream *s, uint64_t offset, uint64_t until,
		   const struct content_sink *sink, struct error *err)
{
	struct iovec pieces[MOST_PIECES];
	uint64_t at = s->start;
	int count = 0;

	assert(offset >= until || offset >= s->start);
	for (size_t i = 0; i < s->window.count && at < until;
	     at += s->window.items[i++].len) {
		uint64_t from = MAX(at, offset),
			 to = MIN(at + s->window.items[i].len, until);

		if (from < to && count == MOST_PIECES)
			return error_limit(err, "the size of one read",
					   (MOST_PIECES - 2) *
						   SMALL_CHUNK_BYTES);
		if (from < to)
			pieces[count++] = (struct iovec){
				s->window.items[i].data + (from - at), to - from
			};
	}
	return sink->take(sink->context, pieces, count, err);
}

static int read_stream(struct content *content, uint64_t offset, size_t len,
		       const struct content_sink *sink, struct error *err)
{
	struct stream *s = (struct stream *)content;
	uint64_t size = s->node->size, until = MIN(offset + len, size);
	int rc = 0;

	TRY(idler_enter(&s->idler, err));
	s->read_until = until;
	if (offset < until)
		rc = cover(s, offset, until, err);
	if (rc == 0) {
		rc = deliver(s, offset, until, sink, err);
	} else { /* the next read starts afresh */
		stop(s);
		trim(s, UINT64_MAX);
		buffer_release(&s->chunk.text);
	}
	idler_leave(&s->idler);
	return rc;
}

/* Keeps only the text that has yet to be read. A scan rests by itself. */
static bool rest(struct idler *idler)
{
	struct stream *s = CONTAINER_OF(idler, struct stream, idler);

	if (s->feed && s->feed->is_heavy)
		stop(s);
	trim(s, s->read_until);
	buffer_release(&s->chunk.text);
	set_stride(s, 0);
	return true;
}

static void close_stream(struct content *content)
{
	struct stream *s = (struct stream *)content;

	idler_release(&s->idler);
	set_stride(s, 0);
	stop(s);
	trim(s, UINT64_MAX);
	vector_release(&s->window);
	buffer_release(&s->chunk.text);
	buffer_release(&s->path);
	memo_drop(s->index);
	free(s);
}

int stream_open(struct content **out, struct node *node, struct error *err)
{
	struct stream *s = malloc(sizeof(*s));
	int rc;

	if (!s)
		return error_memory(err);
	*s = (struct stream){
		.content = { read_stream, close_stream, -1 },
		.node = node,
		.idler = { TURN_INITIALIZER, rest },
	};
	node_put_path(node, &s->path);
	rc = seek_index_get(node, &s->index, err);
	if (rc < 0)
		close_stream(&s->content);
	else
		*out = &s->content;
	return rc;
}
