#include "fs/tree/content.h"

#include <assert.h>

#include "fs/tree/assembled.h"
#include "fs/tree/document.h"
#include "fs/tree/journal.h"
#include "fs/tree/raw.h"
#include "fs/tree/stream.h"

static bool is_cheap(const struct node *node)
{
	return !node->report->is_cheap ||
	       node->report->is_cheap(&node->subject);
}

int content_measure(struct node *node, enum effort effort, struct error *err)
{
	if (node_grows(node) && effort != EFFORT_NONE)
		TRY(journal_measure(node, err));
	if (node->size != SIZE_UNKNOWN)
		return 1;
	if (!node->report)
		return raw_measure(node, effort, err);
	if (node->report->assemble)
		return assembled_measure(node, effort, err);
	if (node->report->open && stream_recall_size(node))
		return 1;
	if (effort == EFFORT_NONE ||
	    (effort == EFFORT_METADATA && node->report->reads_data))
		return 0;
	if (is_cheap(node) || (effort == EFFORT_ANY && !node->report->open)) {
		int measured = document_measure(node, err);

		if (measured)
			return measured;
	}
	if (effort == EFFORT_ANY)
		TRY(stream_measure(node, err));
	else if (effort == EFFORT_FIRST_BYTE && node->report->open)
		TRY(stream_check_empty(node, err));
	return node->size != SIZE_UNKNOWN;
}

int content_open(struct content **out, struct node *node, struct error *err)
{
	int opened = 0;
	bool cheap;

	if (!node->report)
		return raw_open(out, node, err);
	if (node_grows(node))
		return journal_open(out, node, err);
	if (node->report->assemble)
		return assembled_open(out, node, err);
	cheap = is_cheap(node);
	if (cheap || !node->report->open)
		opened = document_open(out, node, cheap, err);
	return opened ? MIN(opened, 0) : stream_open(out, node, err);
}

int content_last_byte(struct node *node, char *out, struct error *err)
{
	assert(node->size != SIZE_UNKNOWN && node->size > 0);
	if (!node->report)
		return raw_last_byte(node, out, err);
	*out = node->last_byte;
	return 0;
}
