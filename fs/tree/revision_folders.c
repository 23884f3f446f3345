/* The folders whose names pick snapshots: by name, ref, revision or time. */
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "model/base/calendar.h"
#include "model/table/revision.h"

#define SNAPSHOTS "snapshots/"

static int prepare_current(const struct visit *visit, struct node *node,
			   struct error *err)
{
	return link_bind_snapshot(node, visit->now, SNAPSHOTS,
				  visit->now->current, err);
}

const struct node_kind current_kind = { .type = NODE_LINK,
					.prepare = prepare_current };

static int find_snapshot(const struct visit *visit, struct node *child,
			 struct error *err)
{
	bool is_bare_id = !strchr(child->name, '_');
	const struct snapshot *snapshot;

	TRY(revision_find_snapshot(visit->now, span_of(child->name), &snapshot,
				   err));
	if (is_bare_id)
		return link_bind_snapshot(child, visit->now, "", snapshot, err);
	child->kind = &snapshot_kind;
	node_bind_snapshot(child, visit->now, snapshot);
	return 0;
}

static int list_snapshots(const struct visit *visit, struct listing *listing,
			  struct error *err)
{
	(void)err;
	listing->snapshots_of = metadata_ref(visit->now);
	listing->viewed_type = NODE_FOLDER;
	return 0;
}

const struct node_kind snapshots_kind = { .find = find_snapshot,
					  .list = list_snapshots,
					  .changes = true };

/* The ref's snapshot, if the ref belongs in this folder. */
static const struct snapshot *listed_target(const struct visit *visit,
					    const struct ref *ref)
{
	return ref->is_branch == visit->folder->variant ?
		       metadata_snapshot(visit->now, ref->snapshot_id) :
		       NULL;
}

static int find_ref(const struct visit *visit, struct node *child,
		    struct error *err)
{
	const struct snapshot *snapshot;
	const struct ref *ref;

	TRY(revision_find_ref(visit->now, span_of(child->name), &ref, err));
	snapshot = listed_target(visit, ref);
	return snapshot ? link_bind_snapshot(child, visit->now, "../" SNAPSHOTS,
					     snapshot, err) :
			  node_absent(err);
}

static int list_refs(const struct visit *visit, struct listing *listing,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };

	for (size_t i = 0; i < visit->now->named_refs.count; i++) {
		if (!listed_target(visit, &visit->now->named_refs.items[i]))
			continue;
		name.len = 0;
		revision_put_ref_name(&name, &visit->now->named_refs.items[i]);
		TRY(buffer_check(&name, err));
		TRY(listing_add(listing, buffer_span(&name), NODE_LINK, err));
	}
	return 0;
}

const struct node_kind refs_kind = { .find = find_ref,
				     .list = list_refs,
				     .changes = true };

static int find_revision(const struct visit *visit, struct node *child,
			 struct error *err)
{
	const struct snapshot *snapshot;

	child->is_fleeting = revision_follows_clock(child->name);
	TRY(revision_resolve(visit->now, span_of(child->name), &snapshot, err));
	return link_bind_snapshot(child, visit->now, "../" SNAPSHOTS, snapshot,
				  err);
}

const struct node_kind at_kind = {
	.children = (const struct child[]){ { "README", &at_readme }, { 0 } },
	.find = find_revision,
	.changes = true,
	.explains = true,
};

/* By its id; or by its name, should a ref go by that id. */
static int put_fixed_revision(struct buffer *out,
			      const struct metadata *metadata,
			      const struct snapshot *snapshot,
			      struct error *err)
{
	size_t start = out->len;
	const struct ref *ref;
	int rc;

	buffer_put_number(out, snapshot->id);
	rc = revision_find_ref(metadata, span_after(buffer_span(out), start),
			       &ref, err);
	if (rc == 0) {
		out->len = start;
		snapshot_put_name(out, snapshot);
	}
	return rc == -ENOENT ? 0 : rc;
}

static int resolve_pair(const struct metadata *metadata, const char *name,
			const struct snapshot **from,
			const struct snapshot **to, struct error *err)
{
	int rc = error_set(err, -ENOENT,
			   "use REV..REV, where REV is " REVISION_FORMS);

	/* A ref may begin or end with a dot, so "a...b" has two readings. */
	for (const char *dots = strstr(name, ".."); dots && rc == -ENOENT;
	     dots = strstr(dots + 1, "..")) {
		rc = revision_resolve(metadata, span_between(name, dots), from,
				      err);
		if (rc >= 0)
			rc = revision_resolve(metadata, span_of(dots + 2), to,
					      err);
	}
	return rc;
}

/* A...B starts where the two forked, unless it can be read with two dots. */
static int resolve_diff(const struct metadata *metadata, const char *name,
			const struct snapshot **from,
			const struct snapshot **to, struct error *err)
{
	const char *dots = strstr(name, "...");
	int rc = resolve_pair(metadata, name, from, to, err);
	struct fork fork;

	if (rc != -ENOENT || !dots)
		return rc;
	TRY(revision_resolve(metadata, span_between(name, dots), from, err));
	TRY(revision_resolve(metadata, span_of(dots + 3), to, err));
	TRY(metadata_fork(metadata, *from, *to, &fork, err));
	*from = fork.point;
	return *from ? 0 :
		       error_set(err, -ENOENT,
				 "the two have no retained ancestor in common");
}

/*
 * Binds the snapshots if the node's name means them for good, and else makes it
 * a link to the name that does. `from` may be NULL.
 */
static int bind_range(const struct visit *visit, struct node *child,
		      const struct snapshot *from, const struct snapshot *to,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer fixed = { 0 };

	if (from) {
		TRY(put_fixed_revision(&fixed, visit->now, from, err));
		buffer_puts(&fixed, "..");
	}
	TRY(put_fixed_revision(&fixed, visit->now, to, err));
	if (!span_is(buffer_span(&fixed), child->name)) {
		child->is_fleeting = revision_follows_clock(child->name);
		node_bind_version(child, visit->now);
		return link_bind(child, &fixed, err);
	}
	node_bind_snapshot(child, visit->now, to);
	node_bind_base(child, from);
	return 0;
}

static int find_diff(const struct visit *visit, struct node *child,
		     struct error *err)
{
	const struct snapshot *from, *to;

	TRY(resolve_diff(visit->now, child->name, &from, &to, err));
	child->kind = &diff_kind;
	return bind_range(visit, child, from, to, err);
}

const struct node_kind diffs_kind = {
	.children = (const struct child[]){ { "README", &diff_readme }, { 0 } },
	.find = find_diff,
	.changes = true,
	.explains = true,
};

static const struct node_kind log_kind = {
	.children =
		(const struct child[]){
			{ "snapshots.tsv", &log_snapshots_tsv },
			{ .group = changelog_children },
			{ .group = step_children },
			{ 0 },
		},
};

static int find_log(const struct visit *visit, struct node *child,
		    struct error *err)
{
	const struct snapshot *except = NULL, *last;
	int rc = strstr(child->name, "..") ?
			 resolve_pair(visit->now, child->name, &except, &last,
				      err) :
			 revision_resolve(visit->now, span_of(child->name),
					  &last, err);

	if (rc == -ENOENT && strstr(child->name, "..."))
		return error_set(err, rc,
				 "a log takes two dots: A..B already starts "
				 "where the two forked");
	TRY(rc);
	child->kind = &log_kind;
	TRY(bind_range(visit, child, except, last, err));
	child->subject.is_diff = false;
	child->subject.is_log = true;
	return 0;
}

const struct node_kind logs_kind = {
	.children = (const struct child[]){ { "README", &log_readme }, { 0 } },
	.find = find_log,
	.changes = true,
	.explains = true,
};

static const struct node_kind expiry_kind = {
	.children =
		(const struct child[]){
			{ "summary.txt", &expire_summary_txt },
			{ "snapshots.tsv", &expire_snapshots_tsv },
			{ "files.tsv", &expire_files_tsv },
			{ 0 },
		},
};

static int find_expiry(const struct visit *visit, struct node *child,
		       struct error *err)
{
	SCOPED(buffer_release) struct buffer fixed = { 0 };

	(void)visit;
	child->kind = &expiry_kind;
	if (!revision_parse_time(span_of(child->name),
				 &child->subject.expire_before_ms))
		return error_set(err, -ENOENT, "not a time; use " TIME_FORMS);
	if (!revision_follows_clock(child->name))
		return 0;
	child->is_fleeting = true;
	calendar_put_instant(&fixed, child->subject.expire_before_ms);
	return link_bind(child, &fixed, err);
}

const struct node_kind expiries_kind = {
	.children =
		(const struct child[]){ { "README", &expire_readme }, { 0 } },
	.find = find_expiry,
	.changes = true,
	.explains = true,
};
