#include "fs/tree/document.h"

#include "fs/report/activity.h"
#include "model/base/stats.h"

/* A small file can stand for gigabytes of text, which only rendering shows. */
#define MOST_FEED_BYTES (16 * MIB)

/* A memo. */
struct document {
	struct memo memo;
	struct buffer text;
	bool is_too_long; /* so it has no text, and must be streamed */
};

struct document_content {
	struct content content;
	struct node *node;
	_Atomic(const void *) document; /* a hold, once it is rendered */
};

/* Gives 1 if it has stopped, because the text is too long. */
static int drain(const struct node *node, struct buffer *out, struct error *err)
{
	SCOPED(feed_release) struct feed *feed = NULL;
	struct feed_chunk chunk = { 0 };
	int rc = node->report->open(
		&feed,
		&(struct feed_request){ .subject = &node->subject,
					.variant = node->report->variant },
		err);

	while (rc >= 0 && (rc = feed->next(feed, &chunk, err)) > 0 &&
	       chunk.text.len <= MOST_FEED_BYTES - out->len)
		buffer_put(out, buffer_span(&chunk.text));
	buffer_release(&chunk.text);
	return rc;
}

static int render(const struct node *node, struct document *document,
		  struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	SCOPED(activity_end) struct activity activity = { 0 };
	const struct report *report = node->report;
	struct buffer *out = &document->text;
	int rc = 0;

	if (report->is_cheap) { /* so it can take long */
		node_put_path(node, &path);
		activity_begin(&activity, buffer_text(&path), "rendering");
	}
	if (report->text)
		buffer_puts(out, report->text);
	else if (report->open)
		rc = drain(node, out, err);
	else
		TRY(report->render(&node->subject, out, err));
	TRY(rc);
	document->is_too_long = rc > 0;
	if (document->is_too_long)
		buffer_release(out);
	return buffer_check(out, err);
}

static int build(void *value, const void *input, struct error *err)
{
	const struct node *node = input;
	struct document *document = value;

	TRY(render(node, document, err));
	buffer_trim(&document->text);
	document->memo.bytes = document->text.capacity + BUFFER_SLACK;
	document->memo.bypass = node_is_momentary(node);
	if (node->subject
		    .context) /* looking at the counts must not move them */
		stats_add(COUNT_REPORTS_RENDERED, 1);
	return 0;
}

static void clear(void *value)
{
	buffer_release(&((struct document *)value)->text);
}

/* Puts a hold in `slot`, unless another thread was first. */
static const struct document *keep(_Atomic(const void *) *slot,
				   const struct document *document)
{
	const void *first = NULL;

	if (atomic_compare_exchange_strong(slot, &first, document))
		return document;
	memo_drop(document);
	return first;
}

static int get(struct node *node, const struct document **out,
	       struct error *err)
{
	static const struct memo_kind kind = { "document",
					       sizeof(struct document), build,
					       clear };
	const struct document *document = node->kept;
	struct span text;

	if (document) {
		memo_hold(document);
	} else {
		TRY(memo_get(node->subject.env->derived, &kind, node->identity,
			     node, &document, err));
		/*
		 * A moment cannot be made again, so it lives as long as the
		 * node.
		 */
		if (node_is_momentary(node))
			document = memo_hold(keep(&node->kept, document));
	}
	text = buffer_span(&document->text);
	if (!document->is_too_long &&
	    node_settle_size(node, text.len,
			     text.len ? text.data[text.len - 1] : 0, err) < 0) {
		memo_drop(document);
		return -EBADMSG;
	}
	*out = document;
	return 0;
}

int document_measure(struct node *node, struct error *err)
{
	SCOPED(memo_release) const struct document *document = NULL;

	TRY(get(node, &document, err));
	return !document->is_too_long;
}

static int load(struct document_content *c, const struct document **out,
		struct error *err)
{
	*out = c->document;
	if (*out)
		return 0;
	TRY(get(c->node, out, err));
	*out = keep(&c->document, *out);
	return 0;
}

static int read_document(struct content *content, uint64_t offset, size_t len,
			 const struct content_sink *sink, struct error *err)
{
	const struct document *document;
	struct span text;

	TRY(load((struct document_content *)content, &document, err));
	text = span_after(buffer_span(&document->text),
			  MIN(offset, document->text.len));
	return sink->take(
		sink->context,
		&(struct iovec){ (void *)text.data, MIN(len, text.len) }, 1,
		err);
}

static void close_document(struct content *content)
{
	memo_drop(((struct document_content *)content)->document);
	free(content);
}

int document_open(struct content **out, struct node *node, bool eager,
		  struct error *err)
{
	struct document_content *c = malloc(sizeof(*c));
	const struct document *document;
	int rc;

	if (!c)
		return error_memory(err);
	*c = (struct document_content){
		{ read_document, close_document, -1, eager }, node
	};
	rc = eager ? load(c, &document, err) : 0;
	if (rc < 0 || (eager && document->is_too_long)) {
		close_document(&c->content);
		return rc;
	}
	*out = &c->content;
	return 1;
}
