#include "model/io/spill.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "model/base/stats.h"
#include "model/io/local.h"

static int cannot_spill(struct error *err)
{
	char text[128];

	return error_set(err, -EIO,
			 "a temporary file (see TMPDIR and memory=): %s",
			 strerror_r(errno, text, sizeof(text)));
}

static int open_file(struct spill *spill, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	const char *folder = getenv("TMPDIR");

	buffer_printf(&name, "%s/icebergfs-XXXXXX",
		      folder && *folder ? folder : "/var/tmp");
	TRY(buffer_check(&name, err));
	spill->fd = mkostemp(name.data, O_CLOEXEC);
	if (spill->fd < 0)
		return cannot_spill(err);
	unlink(name.data);
	return 0;
}

/* Gives 1 if the bytes have a place in the file, and are still to be written.
 */
static int place(struct spill *spill, struct span bytes, struct error *err)
{
	if (!bytes.len)
		return 0;
	if (!spill->file_bytes &&
	    bytes.len <= spill->max_held_bytes - spill->held.len) {
		buffer_put(&spill->held, bytes);
		return buffer_check(&spill->held, err);
	}
	if (!spill->file_bytes)
		TRY(open_file(spill, err));
	spill->file_bytes += bytes.len;
	return 1;
}

static int write_at(int fd, uint64_t offset, struct span bytes,
		    struct error *err)
{
	while (bytes.len) {
		ssize_t written =
			pwrite(fd, bytes.data, bytes.len, (off_t)offset);

		if (written < 0)
			return cannot_spill(err);
		stats_add(COUNT_BYTES_SPILLED, written);
		bytes = span_after(bytes, (size_t)written);
		offset += (uint64_t)written;
	}
	return 0;
}

int spill_add(struct spill *spill, struct span bytes, uint64_t *offset,
	      struct error *err)
{
	uint64_t file_offset;
	int rc;

	pthread_mutex_lock(&spill->lock);
	file_offset = spill->file_bytes;
	if (offset)
		*offset = spill_len(spill);
	rc = place(spill, bytes, err);
	pthread_mutex_unlock(&spill->lock);
	return rc > 0 ? write_at(spill->fd, file_offset, bytes, err) : rc;
}

int spill_read(const struct spill *spill, uint64_t offset, size_t len,
	       void *out, struct error *err)
{
	size_t held = spill->held.len;
	size_t front = offset < held ? MIN(len, held - offset) : 0;

	assert(offset + len <= spill_len(spill));
	if (front)
		memcpy(out, spill->held.data + offset, front);
	if (front == len)
		return 0;
	return local_read(spill->fd, offset + front - held, len - front,
			  (char *)out + front, err);
}

uint64_t spill_free_bytes(const struct spill *spill)
{
	struct statvfs disk;

	if (!spill->file_bytes || fstatvfs(spill->fd, &disk) < 0)
		return 0;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}

void spill_release(struct spill *spill)
{
	buffer_release(&spill->held);
	if (spill->file_bytes)
		close(spill->fd);
	spill->file_bytes = 0;
}
