#include "fs/tree/journal.h"

#include "fs/report/commit_line.h"
#include "fs/tree/tree.h"

struct journal {
	struct buffer text;
	struct map commits;    /* that have a line, by table and id */
	struct digest version; /* the last that was gone through */
};

struct journal_content {
	struct content content;
	struct node *node;
};

static int add_commit(struct journal *journal, const struct metadata *metadata,
		      const struct snapshot *snapshot, struct error *err)
{
	const size_t before = journal->text.len;
	struct digest key = metadata->context->incarnation;
	size_t index;
	int rc;

	digest_add_number(&key, snapshot->id);
	if (map_find(&journal->commits, digest_span(&key)) != MAP_ABSENT)
		return 0;
	commit_line_put(&journal->text, snapshot);
	rc = buffer_check(&journal->text, err);
	if (rc == 0)
		rc = map_add(&journal->commits, digest_span(&key), &index, err);
	/* A failure leaves no part of a line, and the next look tries again. */
	journal->text.failed = false;
	if (rc < 0)
		journal->text.len = before;
	return rc;
}

static int catch_up(struct node *node, const struct metadata *now,
		    struct journal **out, struct error *err)
{
	SCOPED(vector_release) struct snapshot_list by_age = { 0 };
	struct journals *journals = &node->tree->journals;
	size_t index;

	TRY(map_add(&journals->nodes, digest_span(&node->identity), &index,
		    err));
	while (journals->all.count <= index)
		TRY(vector_add(&journals->all, err, (struct journal){ 0 }));
	*out = &journals->all.items[index];
	if (!digest_equal((*out)->version, now->identity))
		TRY(metadata_by_age(now, &by_age, err));
	for (size_t i = 0; i < by_age.count; i++)
		TRY(add_commit(*out, now, by_age.items[i], err));
	(*out)->version = now->identity;
	node->size = (*out)->text.len;
	return 0;
}

/* Copies up to `len` bytes, as the text may move once the lock is let go. */
static int look(struct node *node, uint64_t offset, size_t len,
		struct buffer *out, struct error *err)
{
	SCOPED(metadata_release) struct metadata *now = NULL;
	struct journal *journal;
	int rc;

	TRY(table_acquire(node->subject.table, &now, err));
	pthread_mutex_lock(&node->tree->journals.lock);
	rc = catch_up(node, now, &journal, err);
	if (rc == 0 && len && offset < journal->text.len)
		buffer_append(out, journal->text.data + offset,
			      MIN(len, journal->text.len - offset));
	pthread_mutex_unlock(&node->tree->journals.lock);
	return rc;
}

int journal_measure(struct node *node, struct error *err)
{
	return look(node, 0, 0, NULL, err);
}

static int read_journal(struct content *content, uint64_t offset, size_t len,
			const struct content_sink *sink, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };

	TRY(look(((struct journal_content *)content)->node, offset, len, &bytes,
		 err));
	TRY(buffer_check(&bytes, err));
	return sink->take(sink->context,
			  &(struct iovec){ bytes.data, bytes.len }, 1, err);
}

static void close_journal(struct content *content)
{
	free(content);
}

int journal_open(struct content **out, struct node *node, struct error *err)
{
	struct journal_content *c = malloc(sizeof(*c));

	if (!c)
		return error_memory(err);
	*c = (struct journal_content){
		{ .read = read_journal, .close = close_journal, .fd = -1 }, node
	};
	*out = &c->content;
	return 0;
}

void journals_release(struct journals *journals)
{
	for (size_t i = 0; i < journals->all.count; i++) {
		buffer_release(&journals->all.items[i].text);
		map_release(&journals->all.items[i].commits);
	}
	vector_release(&journals->all);
	map_release(&journals->nodes);
}
