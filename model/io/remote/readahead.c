#include "model/io/remote/readahead.h"

static uint64_t end_of(const struct fetch *chunk)
{
	struct file_range range = fetch_range(chunk);

	return range.offset + range.len;
}

/* If no fetch can be started, reads simply wait for requests of their own. */
static void ask(struct lane *lane, struct fetch **chunk)
{
	struct file_range range = { lane->next };

	if (*chunk || lane->next >= lane->end)
		return;
	range.len = MIN(lane->chunk_bytes, lane->end - lane->next);
	*chunk = fetch_start(lane->remote, range);
	if (!*chunk)
		return;
	lane->next += range.len;
	lane->chunk_bytes = MIN(2 * lane->chunk_bytes, lane->chunk_max_bytes);
}

void lane_prime(struct lane *lane)
{
	ask(lane, &lane->chunks[0]);
}

struct file_range lane_window(const struct lane *lane)
{
	uint64_t start = lane->chunks[0] ? fetch_range(lane->chunks[0]).offset :
					   lane->next;

	return (struct file_range){ start, lane->next - start };
}

void lane_abandon(struct lane *lane)
{
	fetch_abandon(lane->chunks[0]);
	fetch_abandon(lane->chunks[1]);
}

void lane_clear(struct lane *lane)
{
	lane->next = lane_window(lane).offset;
	lane_abandon(lane);
	for (size_t i = 0; i < COUNT_OF(lane->chunks); i++) {
		fetch_free(lane->chunks[i]);
		lane->chunks[i] = NULL;
	}
}

/*
 * A chunk goes only once a read starts past it: readers peek at a header, and
 * then read again from just behind it.
 */
static void slide(struct lane *lane, uint64_t offset)
{
	while (lane->chunks[0] && end_of(lane->chunks[0]) <= offset) {
		fetch_free(lane->chunks[0]);
		lane->chunks[0] = lane->chunks[1];
		lane->chunks[1] = NULL;
	}
	if (!lane->chunks[0])
		lane->next = offset;
	ask(lane, &lane->chunks[0]);
	if (lane->chunks[0])
		ask(lane, &lane->chunks[1]);
}

/* Gives in *done how many bytes at the front the chunks held. */
static int read_chunks(struct lane *lane, uint64_t offset, size_t len,
		       char *out, size_t *done, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(lane->chunks); i++) {
		struct fetch *chunk = lane->chunks[i];
		uint64_t at = offset + *done;
		size_t part;

		if (!chunk || *done == len)
			break;
		part = MIN(len - *done, end_of(chunk) - at);
		TRY(fetch_read(chunk, at, part, out + *done, err));
		*done += part;
	}
	return 0;
}

int lane_read(struct lane *lane, uint64_t offset, size_t len, char *out,
	      struct error *err)
{
	struct remote *remote = lane->remote;
	size_t done = 0;
	int rc;

	if (offset < lane_window(lane).offset)
		return remote->read(remote, offset, len, out, NULL, err);
	slide(lane, offset);
	rc = read_chunks(lane, offset, len, out, &done, err);
	if (rc < 0 && rc != -EINTR)
		lane_clear(lane); /* so that the next read tries afresh */
	if (rc < 0 || done == len)
		return rc;
	/* A read longer than the window: the rest overlaps what comes next. */
	lane_clear(lane);
	lane->next = offset + len;
	lane_prime(lane);
	return remote->read(remote, offset + done, len - done, out + done, NULL,
			    err);
}
