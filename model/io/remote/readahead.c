#include "model/io/remote/readahead.h"

#include "model/base/budget.h"

static uint64_t end_of(const struct fetch *chunk)
{
	struct file_range range = fetch_range(chunk);

	return range.offset + range.len;
}

/* If no fetch can be started, reads simply wait for requests of their own. */
static void ask(struct readahead *ahead, struct fetch **chunk)
{
	struct file_range range = { ahead->next };

	if (*chunk || ahead->next >= ahead->end)
		return;
	range.len = MIN(ahead->chunk_bytes, ahead->end - ahead->next);
	*chunk = fetch_start(ahead->remote, range);
	if (!*chunk)
		return;
	ahead->next += range.len;
	if (budget_left(BUDGET_FETCHED_BYTES) >= 4 * ahead->chunk_bytes)
		ahead->chunk_bytes =
			MIN(2 * ahead->chunk_bytes, ahead->chunk_max_bytes);
}

void readahead_prime(struct readahead *ahead)
{
	ask(ahead, &ahead->chunks[0]);
}

struct file_range readahead_window(const struct readahead *ahead)
{
	uint64_t start = ahead->chunks[0] ?
				 fetch_range(ahead->chunks[0]).offset :
				 ahead->next;

	return (struct file_range){ start, ahead->next - start };
}

void readahead_abandon(struct readahead *ahead)
{
	fetch_abandon(ahead->chunks[0]);
	fetch_abandon(ahead->chunks[1]);
}

void readahead_clear(struct readahead *ahead)
{
	ahead->next = readahead_window(ahead).offset;
	readahead_abandon(ahead);
	for (size_t i = 0; i < COUNT_OF(ahead->chunks); i++) {
		fetch_free(ahead->chunks[i]);
		ahead->chunks[i] = NULL;
	}
}

/*
 * A chunk goes only once a read starts past it: readers peek at a header, and
 * then read again from just behind it.
 */
static void slide(struct readahead *ahead, uint64_t offset)
{
	while (ahead->chunks[0] && end_of(ahead->chunks[0]) <= offset) {
		fetch_free(ahead->chunks[0]);
		ahead->chunks[0] = ahead->chunks[1];
		ahead->chunks[1] = NULL;
	}
	if (!ahead->chunks[0])
		ahead->next = offset;
	ask(ahead, &ahead->chunks[0]);
	if (ahead->chunks[0])
		ask(ahead, &ahead->chunks[1]);
}

/* Gives in *done how many bytes at the front the chunks held. */
static int read_chunks(struct readahead *ahead, uint64_t offset, size_t len,
		       char *out, size_t *done, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(ahead->chunks); i++) {
		struct fetch *chunk = ahead->chunks[i];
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

int readahead_read(struct readahead *ahead, uint64_t offset, size_t len,
		   char *out, struct error *err)
{
	struct remote *remote = ahead->remote;
	size_t done = 0;
	int rc;

	if (offset < readahead_window(ahead).offset)
		return remote->read(remote, offset, len, out, NULL, err);
	slide(ahead, offset);
	rc = read_chunks(ahead, offset, len, out, &done, err);
	if (rc < 0 && rc != -EINTR)
		readahead_clear(ahead); /* so that the next read tries afresh */
	if (rc < 0 || done == len)
		return rc;
	/* A read longer than the window: the rest overlaps what comes next. */
	readahead_clear(ahead);
	ahead->next = offset + len;
	readahead_prime(ahead);
	return remote->read(remote, offset + done, len - done, out + done, NULL,
			    err);
}
