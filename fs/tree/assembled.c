#include "fs/tree/assembled.h"

#include "fs/report/activity.h"
#include "fs/tree/raw.h"

static int assemble(struct node *node, struct file **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	SCOPED(activity_end) struct activity activity = { 0 };
	char last;

	node_put_path(node, &path);
	activity_begin(&activity, buffer_text(&path), "sizing");
	TRY(node->report->assemble(out, &node->subject, node->identity, err));
	TRY(file_read(*out, (*out)->size - 1, 1, &last, err));
	return node_settle_size(node, (*out)->size, last, err);
}

int assembled_measure(struct node *node, enum effort effort, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;

	if (effort != EFFORT_ANY)
		return 0;
	TRY(assemble(node, &file, err));
	return 1;
}

/* Not left to the first read: a file that opens without a size cannot be
 * mapped. */
int assembled_open(struct content **out, struct node *node, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;

	TRY(assemble(node, &file, err));
	return raw_serve(out, node, file, err);
}
