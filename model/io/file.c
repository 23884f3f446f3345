#include "model/io/file.h"

#include <inttypes.h>

#include "model/base/refcount.h"

struct memory_file {
	struct file file;
	struct buffer bytes;
};

static int check_range(uint64_t size, uint64_t offset, size_t len,
		       struct error *err)
{
	if (offset > size || len > size - offset)
		return error_damaged(err,
				     "%zu bytes at offset %" PRIu64
				     " pass the end of the file (%" PRIu64
				     " bytes)",
				     len, offset, size);
	return 0;
}

int file_read(struct file *file, uint64_t offset, size_t len, void *out,
	      struct error *err)
{
	TRY(check_range(file->size, offset, len, err));
	return len ? file->ops->read(file, offset, len, out, err) : 0;
}

int file_read_append(struct file *file, uint64_t offset, size_t len,
		     struct buffer *out, struct error *err)
{
	uint64_t size = file->size;
	char *room;

	if (len > MIB) /* worth a request, to save a wild allocation */
		TRY(file_size(file, &size, err));
	TRY(check_range(size, offset, len, err));
	room = buffer_reserve(out, len);
	if (!room)
		return error_memory(err);
	TRY(file_read(file, offset, len, room, err));
	out->len += len;
	return 0;
}

int file_read_tail(struct file *file, size_t len, struct buffer *out,
		   struct error *err)
{
	if (file->ops->read_tail)
		return file->ops->read_tail(file, len, out, err);
	len = MIN(len, file->size);
	return file_read_append(file, file->size - len, len, out, err);
}

int file_size(struct file *file, uint64_t *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer last = { 0 };

	if (file->size == FILE_SIZE_UNKNOWN && file->ops->read_tail)
		TRY(file->ops->read_tail(file, 0, &last, err));
	*out = file->size;
	return 0;
}

int file_expect(struct file *file, const struct file_range *ranges,
		size_t count, struct file **out, struct error *err)
{
	struct file *plan = NULL;

	if (file->ops->expect)
		TRY(file->ops->expect(file, ranges, count, &plan, err));
	*out = plan ? plan : file_ref(file);
	return 0;
}

static int memory_read(struct file *file, uint64_t offset, size_t len,
		       char *out, struct error *err)
{
	(void)err;
	memcpy(out, ((struct memory_file *)file)->bytes.data + offset, len);
	return 0;
}

static void memory_destroy(struct file *file)
{
	buffer_release(&((struct memory_file *)file)->bytes);
	free(file);
}

int file_from_memory(struct file **out, struct buffer *bytes, struct error *err)
{
	static const struct file_ops ops = { .read = memory_read,
					     .destroy = memory_destroy };
	struct memory_file *memory =
		bytes->failed ? NULL : malloc(sizeof(*memory));

	if (!memory) {
		buffer_release(bytes);
		return error_memory(err);
	}
	*memory = (struct memory_file){ { &ops, 1, bytes->len, -1 }, *bytes };
	*bytes = (struct buffer){ 0 };
	*out = &memory->file;
	return 0;
}

int file_load(struct file **file, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	struct file *stored = *file;

	TRY(file_read_append(stored, 0, stored->size, &bytes, err));
	TRY(file_from_memory(file, &bytes, err));
	file_unref(stored);
	return 0;
}

struct file *file_ref(struct file *file)
{
	refcount_take(&file->refs);
	return file;
}

void file_unref(struct file *file)
{
	if (file && refcount_drop(&file->refs))
		file->ops->destroy(file);
}
