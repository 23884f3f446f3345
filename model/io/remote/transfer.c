#include "model/io/remote/transfer.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/base/stats.h"
#include "model/io/remote/extent.h"

struct transfer {
	struct object *object;
	struct http_sink sink;
	bool from_end; /* the last `len` bytes, wherever they start */
	uint64_t offset;
	size_t len;
	char *out;
	size_t arrived;
	const struct progress *progress;
};

struct download {
	struct http_sink sink;
	struct buffer *out;
	size_t start;
	size_t limit;
};

uint64_t object_size(struct object *object)
{
	uint64_t size;

	pthread_mutex_lock(&object->lock);
	size = object->seen ? object->status.size : FILE_SIZE_UNKNOWN;
	pthread_mutex_unlock(&object->lock);
	return size;
}

static int changed(struct error *err)
{
	return error_damaged(err, "changed in storage while it was open");
}

static int pin(struct object *object, const struct file_status *status,
	       struct error *err)
{
	bool same;

	pthread_mutex_lock(&object->lock);
	if (!object->seen)
		object->status = *status;
	object->seen = true;
	same = digest_equal(object->status.stamp, status->stamp) ||
	       (!object->status.size && !status->size);
	pthread_mutex_unlock(&object->lock);
	return same ? 0 : changed(err);
}

static int past_the_end(const struct transfer *t, struct error *err)
{
	return error_damaged(
		err, "%zu bytes at offset %" PRIu64 " pass the end of the file",
		t->len, t->offset);
}

static int begin_range(void *context, const struct http_reply *reply,
		       struct error *err)
{
	struct transfer *t = context;
	struct extent got;
	uint64_t size;

	TRY(extent_parse(&got, reply, err));
	TRY(pin(t->object, &got.object, err));
	size = got.object.size;
	if (t->from_end) {
		t->from_end = false;
		t->len = MIN(t->len, size);
		t->offset = size - t->len;
	}
	if (t->offset > size || t->len > size - t->offset)
		return past_the_end(t, err);
	if (got.offset == t->offset + t->arrived &&
	    got.len == t->len - t->arrived)
		return 0;
	return error_set(err, -EIO,
			 "the server ignored the range: asked for %zu bytes at "
			 "offset %" PRIu64 ", it sent %" PRIu64 " at %" PRIu64,
			 t->len - t->arrived, t->offset + t->arrived, got.len,
			 got.offset);
}

static int write_range(void *context, struct span bytes, struct error *err)
{
	struct transfer *t = context;

	if (bytes.len > t->len - t->arrived)
		return error_set(err, -EIO,
				 "the server sent more than the range");
	if (bytes.len)
		memcpy(t->out + t->arrived, bytes.data, bytes.len);
	t->arrived += bytes.len;
	stats_add(COUNT_STORAGE_BYTES_READ, (int64_t)bytes.len);
	if (t->progress)
		t->progress->report(t->progress->context, t->arrived);
	return 0;
}

static int prepare_range(void *context, struct http_request *request,
			 struct error *err)
{
	struct transfer *t = context;
	char range[64];

	if (t->arrived == t->len) /* it broke off after the last byte */
		return error_set(err, -EIO, "the server's reply did not end");
	if (t->from_end)
		snprintf(range, sizeof(range), "bytes=-%zu", t->len);
	else
		snprintf(range, sizeof(range), "bytes=%" PRIu64 "-%" PRIu64,
			 t->offset + t->arrived, t->offset + t->len - 1);
	t->sink.context = t;
	request->sink = &t->sink;
	return http_add_header(request, "Range", span_of(range), err);
}

/* Gives 1 if the server says that the object has no such bytes. */
static int run(struct transfer *t, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	const struct remote_request request = { .location = t->object->location,
						.prepare = prepare_range,
						.context = t };

	TRY(remote_send(t->object->storage, &request, &reply, err));
	return reply.status == HTTP_RANGE_NOT_SATISFIABLE;
}

static int check_whole(const struct transfer *t, struct error *err)
{
	return t->arrived == t->len ?
		       0 :
		       error_set(err, -EIO,
				 "the server sent less than the range");
}

int object_get_range(struct object *object, uint64_t offset, size_t len,
		     char *out, const struct progress *progress,
		     struct error *err)
{
	struct transfer t = { object,		{ begin_range, write_range },
			      .offset = offset, .len = len,
			      .out = out,	.progress = progress };
	uint64_t size = object_size(object);
	int rc = run(&t, err);

	if (rc > 0)
		return size != FILE_SIZE_UNKNOWN && offset < size ?
			       changed(err) :
			       past_the_end(&t, err);
	return rc < 0 ? rc : check_whole(&t, err);
}

static int pin_empty(struct object *object, struct error *err)
{
	return pin(object, &(struct file_status){ 0 }, err);
}

static int get_suffix(struct object *object, size_t len, struct buffer *out,
		      struct error *err)
{
	struct transfer t = { object,
			      { begin_range, write_range },
			      .from_end = true,
			      .len = len,
			      .out = buffer_reserve(out, len) };
	int rc = t.out ? run(&t, err) : error_memory(err);

	if (rc)
		return rc < 0 ? rc : pin_empty(object, err);
	TRY(check_whole(&t, err));
	out->len += t.len;
	return 0;
}

/* Declines the bytes, unless they turn out to be the tail. */
static int begin_guess(void *context, const struct http_reply *reply,
		       struct error *err)
{
	struct transfer *t = context;
	struct extent got;

	TRY(extent_parse(&got, reply, err));
	TRY(pin(t->object, &got.object, err));
	if (!t->offset)
		t->len = MIN(t->len, got.object.size);
	return t->offset + t->len == got.object.size ?
		       begin_range(context, reply, err) :
		       1;
}

/* Gives 1 with the tail, or else 0 with the object's size known. */
static int guess_tail(struct object *object, size_t len, uint64_t size,
		      struct buffer *out, struct error *err)
{
	struct transfer t = { object,
			      { begin_guess, write_range },
			      .offset = size - MIN(len, size),
			      .len = len,
			      .out = buffer_reserve(out, len) };
	int rc = t.out ? run(&t, err) : error_memory(err);

	if (rc)
		return rc < 0 ? rc : object_get_status(object, err);
	if (t.arrived < t.len)
		return 0;
	out->len += t.len;
	return 1;
}

int object_get_tail(struct object *object, size_t len, uint64_t likely_size,
		    struct buffer *out, struct error *err)
{
	struct store *store;
	uint64_t size;
	int rc = 0;

	TRY(store_set_find(object->storage->stores, object->location, &store,
			   err));
	if (!store->kind->lacks_suffix_ranges)
		return get_suffix(object, len, out, err);
	if (object_size(object) == FILE_SIZE_UNKNOWN)
		rc = guess_tail(object, len, likely_size, out, err);
	size = object_size(object);
	len = MIN(len, size);
	if (rc || !len)
		return MIN(rc, 0);
	if (!buffer_reserve(out, len))
		return error_memory(err);
	TRY(object_get_range(object, size - len, len, out->data + out->len,
			     NULL, err));
	out->len += len;
	return 0;
}

static int begin_status(void *context, const struct http_reply *reply,
			struct error *err)
{
	struct transfer *t = context;
	struct extent got;

	TRY(extent_parse(&got, reply, err));
	TRY(pin(t->object, &got.object, err));
	return got.len > t->len;
}

/* Asks for one byte, as a reply to HEAD would not say why it refuses. */
int object_get_status(struct object *object, struct error *err)
{
	char byte;
	struct transfer t = {
		object, { begin_status, write_range }, .len = 1, .out = &byte
	};
	int rc = run(&t, err);

	return rc > 0 ? pin_empty(object, err) : rc;
}

static int too_long(const struct download *d, struct error *err)
{
	return error_limit(err, "the file's size", d->limit);
}

static int begin_all(void *context, const struct http_reply *reply,
		     struct error *err)
{
	const struct download *d = context;
	int64_t len;

	if (span_to_int64(http_header(reply, "Content-Length"), &len) &&
	    (uint64_t)len > d->limit)
		return too_long(d, err);
	return 0;
}

static int write_all(void *context, struct span bytes, struct error *err)
{
	const struct download *d = context;

	if (bytes.len > d->limit - (d->out->len - d->start))
		return too_long(d, err);
	buffer_put(d->out, bytes);
	stats_add(COUNT_STORAGE_BYTES_READ, (int64_t)bytes.len);
	return buffer_check(d->out, err);
}

static int prepare_all(void *context, struct http_request *request,
		       struct error *err)
{
	struct download *d = context;

	(void)err;
	d->out->len = d->start;
	request->sink = &d->sink;
	return 0;
}

int object_get_all(const struct remote_storage *storage, const char *location,
		   size_t limit, struct buffer *out, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	struct download d = {
		{ begin_all, write_all, &d }, out, out->len, limit
	};
	const struct remote_request request = { .location = location,
						.prepare = prepare_all,
						.context = &d };
	int rc = remote_send(storage, &request, &reply, err);

	if (rc == 0 && reply.status != HTTP_OK)
		rc = error_set(err, -EIO, "HTTP %d, for a whole object",
			       reply.status);
	if (rc < 0)
		out->len = d.start;
	return rc;
}
