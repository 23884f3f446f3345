/*
 * How a name becomes a node.
 *
 * A lookup begins the child as a copy of its folder: the same subject, and the
 * folder's identity with the name added. The folder's kind then completes it,
 * from a row of its `children` or by its `find`. That gives the child a kind,
 * and narrows its subject with the node_bind_*() functions. So a path is read
 * from left to right as a question that grows more exact, and a report at its
 * end sees the whole question without knowing the path.
 *
 * Each binding also adds to the identity whatever could make the same name mean
 * other bytes. The kernel has an inode for each identity, and rendered text is
 * cached under it. So a node is never updated: after a commit the same path
 * gives either an equal node or a new one, and an open file keeps the old.
 *
 * A node binds as little as it can. One that holds a version moves with every
 * commit, one that holds a context moves when a schema or a spec does, and one
 * that holds only a snapshot stays until that expires. node_may_move() and
 * node_has_moved() read this off the subject, and a kind that is an exception
 * says so in its `struct node_kind`.
 */
#include "fs/tree/node.h"

#include <assert.h>

#include "model/base/cancel.h"
#include "model/base/log.h"
#include "model/base/refcount.h"

static const struct node_kind generated_kind = { .type = NODE_FILE };

static struct node *node_new(struct tree *tree, const struct subject *subject,
			     const char *name)
{
	size_t name_bytes = strlen(name) + 1;
	struct node *node = malloc(sizeof(*node) + name_bytes);

	if (!node)
		return NULL;
	*node = (struct node){ .refs = 1,
			       .tree = tree,
			       .subject = subject_copy(subject),
			       .size = SIZE_UNKNOWN };
	memcpy(node->name, name, name_bytes);
	return node;
}

int node_new_root(struct node **out, struct tree *tree,
		  const struct node_kind *kind, const struct subject *subject,
		  struct error *err)
{
	*out = node_new(tree, subject, "");
	if (!*out)
		return error_memory(err);
	(*out)->kind = kind;
	(*out)->inode_number = 1;
	(*out)->modified_ms = clock_wall_ms();
	return 0;
}

int node_version(struct node *folder, struct metadata **out, struct error *err)
{
	int rc;

	*out = NULL;
	if (!folder->subject.table || folder->kind->needs_no_version)
		return 0;
	rc = table_acquire(folder->subject.table, out, err);
	/* In a fixed folder, the kernel would remember an absence for good. */
	TRY(rc == -ENOENT && !folder->kind->changes ? -ESTALE : rc);
	if (folder->subject.snapshot &&
	    !digest_equal(folder->incarnation, (*out)->context->incarnation))
		return error_set(err, -ESTALE,
				 "the table has been dropped and made again");
	if (folder->subject.partition &&
	    folder->subject.partition_spelling !=
		    (*out)->context->partition_spelling)
		return error_set(err, -ESTALE,
				 "the type of a partition column has changed");
	return 0;
}

int node_keep(struct node *node, struct span text, const char **out,
	      struct error *err)
{
	*out = arena_copy(&node->arena, text);
	return *out ? 0 : error_memory(err);
}

void node_bind_context(struct node *node, const struct metadata *version)
{
	table_context_unref(node->subject.context);
	node->subject.context = table_context_ref(version->context);
	digest_add(&node->identity, version->context->identity);
}

void node_bind_version(struct node *node, const struct metadata *version)
{
	node_bind_context(node, version);
	metadata_unref(node->subject.metadata);
	node->subject.metadata = metadata_ref(version);
	digest_add(&node->identity, version->identity);
}

void node_bind_snapshot(struct node *node, const struct metadata *version,
			const struct snapshot *snapshot)
{
	assert(!node->subject.snapshot);
	node->subject.snapshot = snapshot_ref(snapshot);
	node->incarnation = version->context->incarnation;
	node->modified_ms = snapshot->timestamp_ms;
	digest_add(&node->identity, node->incarnation);
	/* A repair can give a snapshot other files under the same id. */
	digest_add_span(&node->identity,
			snapshot_details(snapshot).manifest_list);
}

void node_bind_base(struct node *node, const struct snapshot *base)
{
	assert(node->subject.snapshot && !node->subject.is_diff);
	node->subject.is_diff = true;
	node->subject.base = snapshot_ref(base);
	if (base)
		digest_add_span(&node->identity,
				snapshot_details(base).manifest_list);
}

/*
 * People prove erasure with stored/, so it never answers from an old version.
 */
static void bind_latest(struct node *node, const struct metadata *shown)
{
	SCOPED(metadata_release) struct metadata *latest = NULL;
	struct error ignored; /* reading the file will report it */

	node->is_fleeting = true;
	node->subject.may_be_stale =
		table_surely_latest(node->subject.table, &latest, &ignored) < 0;
	node_bind_version(node, latest ? latest : shown);
	digest_add_number(&node->identity, node->subject.may_be_stale);
}

void node_bind_report(struct node *node, const struct metadata *version,
		      const struct report *report)
{
	assert(!!report->render + !!report->open + !!report->assemble +
		       !!report->text ==
	       1);
	node->kind = &generated_kind;
	node->report = report;
	node->is_fleeting = report->depends == DEPENDS_ON_MOMENT;
	if (report->depends == DEPENDS_ON_MOUNT)
		return;
	if (node->subject.is_stored && !report->text)
		bind_latest(node, version);
	else if (version && (report->depends == DEPENDS_ON_CONTEXT ||
			     (report->depends == DEPENDS_ON_ROWS &&
			      node->subject.snapshot)))
		node_bind_context(node, version);
	else if (version)
		node_bind_version(node, version);
}

static const struct child *find_row(const struct visit *visit,
				    const struct child *rows, const char *name)
{
	for (; !child_ends_table(rows); rows++) {
		const struct child *found =
			rows->group ? find_row(visit, rows->group, name) : rows;

		if (found && !strcmp(found->name, name) &&
		    (!rows->exists || rows->exists(visit)))
			return found;
	}
	return NULL;
}

static int complete(const struct visit *visit, struct node *child,
		    struct error *err)
{
	const struct node_kind *kind = visit->folder->kind;
	const struct child *row = find_row(visit, kind->children, child->name);

	if (!row)
		return kind->find ? kind->find(visit, child, err) :
				    node_absent(err);
	if (row->report) {
		node_bind_report(child, visit->now, row->report);
		return 0;
	}
	child->kind = row->kind;
	child->variant = row->variant;
	return row->kind->prepare ? row->kind->prepare(visit, child, err) : 0;
}

int node_lookup(struct node *folder, const char *name, struct node **out,
		struct error *err)
{
	static _Atomic uint64_t moments;
	SCOPED(metadata_release) struct metadata *now = NULL;
	SCOPED(node_release) struct node *child = NULL;

	if (folder->kind->type != NODE_FOLDER)
		return error_set(err, -ENOTDIR, "not a directory");
	TRY(node_version(folder, &now, err));
	child = node_new(folder->tree, &folder->subject, name);
	if (!child)
		return error_memory(err);
	child->parent = node_ref(folder);
	child->incarnation = folder->incarnation;
	child->modified_ms = now && !folder->subject.snapshot &&
					     now->last_updated_ms != UNKNOWN ?
				     now->last_updated_ms :
				     folder->modified_ms;
	child->identity = folder->identity;
	digest_add_text(&child->identity, name);
	TRY(complete(&(struct visit){ folder, now }, child, err));
	assert(child->kind);

	/* Tools check that a file keeps its number from stat() to open(). */
	child->inode_number = child->identity.low >> 1 | 2;
	if (node_is_momentary(child))
		digest_add_number(&child->identity, ++moments);
	*out = node_ref(child);
	return 0;
}

bool node_may_move(const struct node *node)
{
	return node->subject.metadata ||
	       (node->subject.context && !node->subject.snapshot) ||
	       (node->parent && node->parent->kind->changes &&
		(node->parent->kind->find || node->kind->may_vanish));
}

static bool is_gone(const struct snapshot *snapshot, const struct metadata *now)
{
	const struct snapshot *same = metadata_snapshot(now, snapshot->id);

	return !same || (same != snapshot &&
			 !span_equal(snapshot_details(same).manifest_list,
				     snapshot_details(snapshot).manifest_list));
}

bool node_lost_snapshot(const struct node *node, const struct metadata *now)
{
	const struct subject *subject = &node->subject;

	return now &&
	       (!digest_equal(node->incarnation, now->context->incarnation) ||
		is_gone(subject->snapshot, now) ||
		(subject->base && is_gone(subject->base, now)));
}

bool node_has_moved(const struct node *node, const struct metadata *now)
{
	const struct subject *subject = &node->subject;

	if (node->kind->has_moved)
		return node->kind->has_moved(node, now);
	if (subject->metadata)
		return subject->metadata != now;
	if (subject->context)
		return !now || !digest_equal(subject->context->identity,
					     now->context->identity);
	/* Only where the snapshot is bound: a shell further down may stay. */
	return subject->snapshot && !node->parent->subject.snapshot &&
	       node_lost_snapshot(node, now);
}

int node_settle_size(struct node *node, uint64_t size, char last_byte,
		     struct error *err)
{
	uint64_t known = SIZE_UNKNOWN;

	assert(node->report && size != SIZE_UNKNOWN);
	if (node->size == SIZE_UNKNOWN)
		node->last_byte = last_byte;
	if (atomic_compare_exchange_strong(&node->size, &known, size) ||
	    known == size)
		return 0;
	return error_damaged(err,
			     "its length is not what it was, so a file of the "
			     "table has been changed in place; mount again");
}

void node_put_path(const struct node *node, struct buffer *out)
{
	if (node->parent && node->parent->parent) {
		node_put_path(node->parent, out);
		buffer_putc(out, '/');
	}
	buffer_puts(out, node->name);
}

void node_log(const struct node *node, const char *name,
	      const struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	node_put_path(node, &path);
	if (name)
		buffer_printf(&path, "%s%s", path.len ? "/" : "", name);
	log_problem("%s: %s", path.len ? buffer_text(&path) : ".",
		    err->message);
}

struct node *node_ref(struct node *node)
{
	if (node)
		refcount_take(&node->refs);
	return node;
}

void node_unref(struct node *node)
{
	while (node && refcount_drop(&node->refs)) {
		struct node *parent = node->parent;

		memo_drop(node->kept);
		subject_release(&node->subject);
		arena_release(&node->arena);
		free(node);
		node = parent;
	}
}
