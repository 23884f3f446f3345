#include "fs/tree/raw.h"

#include "model/io/location.h"

struct raw_content {
	struct content content;
	const struct node *node;
	struct file *file;
};

static int blame(const struct node *node, int rc, struct error *err)
{
	return node->target ? error_wrap(err, rc, "%s", node->target) : rc;
}

int raw_measure(struct node *node, enum effort effort, struct error *err)
{
	struct file_status status;
	int rc;

	if (effort != EFFORT_ANY && !location_is_local(span_of(node->target)))
		return 0;
	rc = file_io_stat(&node->subject.context->io, node->target, &status,
			  NULL, err);
	if (rc == 0 && !status.is_folder) {
		node->size = status.size;
		return 1;
	}
	/* What may pass is no reason to let a tool trust the recorded size. */
	return rc == -EIO || rc == -EINTR || rc == -ENOMEM ?
		       blame(node, rc, err) :
		       0;
}

static int read_raw(struct content *content, uint64_t offset, size_t len,
		    const struct content_sink *sink, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	struct raw_content *raw = (struct raw_content *)content;
	uint64_t size = raw->file->size;

	if (offset < size)
		TRY(blame(raw->node,
			  file_read_append(raw->file, offset,
					   MIN(len, size - offset), &bytes,
					   err),
			  err));
	return sink->take(sink->context,
			  &(struct iovec){ bytes.data, bytes.len }, 1, err);
}

static void close_raw(struct content *content)
{
	file_unref(((struct raw_content *)content)->file);
	free(content);
}

int raw_serve(struct content **out, const struct node *node, struct file *file,
	      struct error *err)
{
	struct raw_content *raw = malloc(sizeof(*raw));

	if (!raw)
		return error_memory(err);
	*raw = (struct raw_content){ { read_raw, close_raw, file->fd },
				     node,
				     file_ref(file) };
	*out = &raw->content;
	return 0;
}

int raw_open(struct content **out, struct node *node, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;
	uint64_t size;

	TRY(blame(node,
		  file_io_open(&node->subject.context->io, node->target, &file,
			       err),
		  err));
	TRY(blame(node, file_size(file, &size, err), err));
	node->size = size;
	return raw_serve(out, node, file, err);
}

int raw_last_byte(struct node *node, char *out, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;

	TRY(blame(node,
		  file_io_open(&node->subject.context->io, node->target, &file,
			       err),
		  err));
	return blame(node, file_read(file, node->size - 1, 1, out, err), err);
}
