/* Finding the size of a streamed file. */
#include "fs/report/activity.h"
#include "fs/tree/seek_index.h"
#include "fs/tree/stream.h"
#include "model/base/cancel.h"

/*
 * A shell stats every name that it completes, so the search for a first byte
 * may open no more data than a file that is cheap to render.
 */
#define FIRST_BYTE_ALLOWANCE_BYTES (8 * MIB)

/* A memo, so that callers who ask at the same time share one pass. */
struct measurement {
	struct memo memo;
	uint64_t size;
	char last_byte;
};

bool stream_recall_size(struct node *node)
{
	SCOPED(memo_release) struct seek_index *index = seek_index_peek(node);

	if (index && index->size != SIZE_UNKNOWN) {
		node->last_byte = index->last_byte;
		node->size = index->size;
	}
	return node->size != SIZE_UNKNOWN;
}

/* Goes on from where any reader has got to: to the end, or until `enough`. */
static int advance(struct node *node, uint64_t enough, struct error *err)
{
	SCOPED(memo_release) struct seek_index *index = NULL;
	SCOPED(feed_release) struct feed *feed = NULL;
	SCOPED(buffer_release) struct buffer path = { 0 };
	SCOPED(activity_end) struct activity activity = { 0 };
	struct feed_chunk chunk = { 0 };
	struct seek_point at;
	char last_byte = 0;
	int rc = 1;

	TRY(seek_index_get(node, &index, err));
	at = seek_index_before(index, UINT64_MAX);
	node_put_path(node, &path);
	activity_begin(&activity, buffer_text(&path), "sizing");
	TRY(node->report->open(
		&feed,
		&(struct feed_request){ .subject = &node->subject,
					.variant = node->report->variant,
					.from = at.position,
					.measuring = true },
		err));
	while (at.offset < enough && (rc = feed->next(feed, &chunk, err)) > 0) {
		at.position = chunk.start;
		at.was_skipped = chunk.skipped > 0;
		if (!chunk.text.len && !chunk.skipped)
			continue;
		if ((rc = seek_index_offer(index, at, err)) < 0)
			break;
		last_byte = feed_chunk_last_byte(&chunk);
		activity.bytes = at.offset += chunk.text.len + chunk.skipped;
		rc = 1;
	}
	buffer_release(&chunk.text);
	return rc == 0 ?
		       seek_index_end(index, node, at.offset, last_byte, err) :
		       MIN(rc, 0);
}

int stream_check_empty(struct node *node, struct error *err)
{
	_Atomic int64_t allowance_bytes = FIRST_BYTE_ALLOWANCE_BYTES;
	struct cancel own = { 0 };
	struct cancel *token = cancel_current() ? cancel_current() : &own;
	struct cancel *previous = cancel_adopt(token);
	int rc;

	token->allowance_bytes = &allowance_bytes;
	rc = advance(node, 1, err);
	token->allowance_bytes = NULL;
	cancel_adopt(previous);
	return rc == -EDQUOT ? 0 : rc;
}

static int build(void *value, const void *input, struct error *err)
{
	struct node *node = *(struct node *const *)input;
	struct measurement *measurement = value;

	TRY(advance(node, UINT64_MAX, err));
	measurement->size = node->size;
	measurement->last_byte = node->last_byte;
	return 0;
}

int stream_measure(struct node *node, struct error *err)
{
	static const struct memo_kind kind = { "size",
					       sizeof(struct measurement),
					       build, NULL };
	SCOPED(memo_release) const struct measurement *measurement = NULL;

	TRY(memo_get(node->subject.env->derived, &kind, node->identity, &node,
		     &measurement, err));
	return node_settle_size(node, measurement->size, measurement->last_byte,
				err);
}
