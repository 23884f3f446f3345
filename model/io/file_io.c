#include "model/io/file_io.h"

#include "model/base/stats.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"

#define REMOTE_THREADS 64

static int route(const struct file_io *io, const char *location,
		 struct storage **out, struct error *err)
{
	if (location_is_local(span_of(location))) {
		*out = io->env->local;
		return 0;
	}
	TRY(remote_storage_check(io->remote, location, err));
	*out = io->remote;
	return environment_permit(io->env, location, err);
}

int file_io_open(const struct file_io *io, const char *location,
		 struct file **out, struct error *err)
{
	struct storage *storage;

	TRY(route(io, location, &storage, err));
	TRY(storage->ops->open(storage, location, out, err));
	stats_add(COUNT_STORAGE_OPENS, 1);
	return 0;
}

static int check_size(const struct file *file, size_t limit, struct error *err)
{
	return file->size > limit ? error_limit(err, "the file's size", limit) :
				    0;
}

int file_io_read_all(const struct file_io *io, const char *location,
		     size_t limit, struct buffer *out, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;
	struct storage *storage;

	TRY(route(io, location, &storage, err));
	if (storage->ops->read_all) {
		stats_add(COUNT_STORAGE_OPENS, 1);
		return storage->ops->read_all(storage, location, limit, out,
					      err);
	}
	TRY(file_io_open(io, location, &file, err));
	TRY(check_size(file, limit, err));
	return file_read_append(file, 0, file->size, out, err);
}

int file_io_open_whole(const struct file_io *io, const char *location,
		       size_t limit, struct file **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	SCOPED(file_release) struct file *file = NULL;
	struct storage *storage;

	TRY(route(io, location, &storage, err));
	if (storage->ops->read_all) {
		TRY(file_io_read_all(io, location, limit, &bytes, err));
		return file_from_memory(out, &bytes, err);
	}
	TRY(file_io_open(io, location, &file, err));
	TRY(check_size(file, limit, err));
	*out = file_ref(file);
	return 0;
}

int file_io_stat(const struct file_io *io, const char *location,
		 struct file_status *out, struct buffer *real,
		 struct error *err)
{
	struct storage *storage;

	TRY(route(io, location, &storage, err));
	TRY(storage->ops->stat(storage, location, out, real, err));
	return real ? buffer_check(real, err) : 0;
}

int file_io_list(const struct file_io *io, const struct storage_query *query,
		 struct error *err)
{
	struct storage *storage;

	TRY(route(io, query->folder, &storage, err));
	stats_add(COUNT_STORAGE_LISTINGS, 1);
	return storage->ops->list(storage, query, err);
}

size_t file_io_threads(const struct file_io *io, const char *location)
{
	return location_is_local(span_of(location)) ? io->env->threads :
						      REMOTE_THREADS;
}
