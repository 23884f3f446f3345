#include "model/io/remote/file.h"

#include "model/base/idler.h"
#include "model/io/remote/range_plan.h"
#include "model/io/remote/readahead.h"
#include "model/io/remote/transfer.h"

/* A footer's request often brings in all of a small file. */
#define TAIL_MAX_BYTES (256 * KIB)
#define FIRST_CHUNK_BYTES (512 * KIB)
#define CHUNK_MAX_BYTES (8 * MIB)

struct remote_file {
	struct file file;
	struct remote remote;
	struct storage *storage;
	struct object object;

	pthread_mutex_t lock;	  /* guards the next three */
	struct buffer tail;	  /* set once */
	uint64_t last_end;	  /* of the latest plain read; 0 before any */
	struct file_range window; /* of `ahead`, as it was last left */

	struct idler idler; /* guards `ahead` */
	struct readahead ahead;

	char location[];
};

static struct remote_file *file_of(struct remote *remote)
{
	return CONTAINER_OF(remote, struct remote_file, remote);
}

static struct span kept_tail(struct remote_file *f)
{
	struct span tail;

	pthread_mutex_lock(&f->lock);
	tail = buffer_span(&f->tail);
	pthread_mutex_unlock(&f->lock);
	return tail;
}

static void learn_size(struct remote_file *f)
{
	uint64_t size = object_size(&f->object);

	if (size != FILE_SIZE_UNKNOWN)
		f->file.size = size;
}

/* Where the bytes are, if the kept tail holds them all. */
static const char *find_kept(struct remote_file *f, uint64_t offset, size_t len)
{
	struct span tail = kept_tail(f);
	uint64_t size = f->file.size, start = size - tail.len;

	if (!tail.len || offset < start || offset > size || len > size - offset)
		return NULL;
	return tail.data + (offset - start);
}

static int read_remote(struct remote *remote, uint64_t offset, size_t len,
		       char *out, const struct progress *progress,
		       struct error *err)
{
	struct remote_file *f = file_of(remote);
	const char *kept = find_kept(f, offset, len);
	int rc = 0;

	if (kept)
		memcpy(out, kept, len);
	else
		rc = object_get_range(&f->object, offset, len, out, progress,
				      err);
	learn_size(f);
	return rc;
}

/*
 * Whether a read goes on from the last or falls in the window: the kernel sends
 * a reader's requests slightly out of order. Other reads wait for no one.
 */
static bool is_in_sequence(struct remote_file *f, uint64_t offset, size_t len)
{
	bool follows;

	pthread_mutex_lock(&f->lock);
	follows = (offset && offset == f->last_end) ||
		  offset - f->window.offset < f->window.len;
	f->last_end = offset + len;
	pthread_mutex_unlock(&f->lock);
	return follows && f->file.size != FILE_SIZE_UNKNOWN;
}

static bool rest(struct idler *idler)
{
	readahead_clear(&CONTAINER_OF(idler, struct remote_file, idler)->ahead);
	return true;
}

static int read_ahead(struct remote_file *f, uint64_t offset, size_t len,
		      char *out, struct error *err)
{
	struct readahead *ahead = &f->ahead;
	struct file_range window = readahead_window(ahead);

	/* A new run starts modestly, in case it is a short one. */
	if (!window.len || offset > window.offset + window.len ||
	    offset + CHUNK_MAX_BYTES < window.offset) {
		readahead_clear(ahead);
		*ahead = (struct readahead){ &f->remote, offset, f->file.size,
					     FIRST_CHUNK_BYTES,
					     CHUNK_MAX_BYTES };
	}
	return readahead_read(ahead, offset, len, out, err);
}

static int read_file(struct file *file, uint64_t offset, size_t len, char *out,
		     struct error *err)
{
	struct remote_file *f = (struct remote_file *)file;
	int rc;

	if (find_kept(f, offset, len) || !is_in_sequence(f, offset, len))
		return read_remote(&f->remote, offset, len, out, NULL, err);
	TRY(idler_enter(&f->idler, err));
	rc = read_ahead(f, offset, len, out, err);
	pthread_mutex_lock(&f->lock);
	f->window = readahead_window(&f->ahead);
	pthread_mutex_unlock(&f->lock);
	idler_leave(&f->idler);
	return rc;
}

static void keep_tail(struct remote_file *f, struct span tail)
{
	if (!tail.len || tail.len > TAIL_MAX_BYTES)
		return;
	pthread_mutex_lock(&f->lock);
	if (!f->tail.len)
		buffer_put(&f->tail, tail); /* if this fails, none is kept */
	pthread_mutex_unlock(&f->lock);
}

static int read_tail(struct file *file, size_t len, struct buffer *out,
		     struct error *err)
{
	struct remote_file *f = (struct remote_file *)file;
	struct span tail = kept_tail(f);
	size_t start = out->len;

	len = MIN(len, file->size);
	if (file->size != FILE_SIZE_UNKNOWN && len <= tail.len) {
		buffer_put(out, span_after(tail, tail.len - len));
		return buffer_check(out, err);
	}
	TRY(len ? object_get_tail(&f->object, len, file->likely_size, out,
				  err) :
		  object_get_status(&f->object, err));
	learn_size(f);
	keep_tail(f, span_after(buffer_span(out), start));
	return 0;
}

static int expect(struct file *file, const struct file_range *ranges,
		  size_t count, struct file **out, struct error *err)
{
	struct remote_file *f = (struct remote_file *)file;
	uint64_t size;

	TRY(file_size(file, &size, err));
	if (kept_tail(f).len == size)
		return 0;
	return range_plan_new(out, file, &f->remote, ranges, count, err);
}

static void destroy(struct file *file)
{
	struct remote_file *f = (struct remote_file *)file;

	idler_release(&f->idler);
	readahead_clear(&f->ahead);
	buffer_release(&f->tail);
	storage_unref(f->storage);
	free(f);
}

int remote_file_open(struct file **out, struct remote_storage *storage,
		     const char *location, struct error *err)
{
	static const struct file_ops ops = { read_file, read_tail, expect,
					     destroy };
	size_t location_bytes = strlen(location) + 1;
	struct remote_file *f = malloc(sizeof(*f) + location_bytes);

	if (!f)
		return error_memory(err);
	*f = (struct remote_file){
		.file = { &ops, 1, FILE_SIZE_UNKNOWN, -1 },
		.remote = { read_remote },
		.storage = storage_ref(&storage->storage),
		.object = { storage, f->location, PTHREAD_MUTEX_INITIALIZER },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.idler = { TURN_INITIALIZER, rest },
	};
	memcpy(f->location, location, location_bytes);
	*out = &f->file;
	return 0;
}
