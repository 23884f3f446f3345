/*
 * The tree, with no knowledge of FUSE. A node is an immutable name for a thing;
 * its content is worked out when asked for. Safe from any thread.
 */
#pragma once

#include "fs/report/report.h"

enum node_type {
	NODE_FOLDER,
	NODE_FILE,
	NODE_LINK
};

#define SIZE_UNKNOWN UINT64_MAX

struct node {
	atomic_uint refs;
	const struct node_kind *kind;
	struct tree *tree;
	struct node *parent; /* a reference; NULL at the root */
	/* Equal for nodes that are the same file, whatever their paths. */
	struct digest identity;
	uint64_t inode_number;
	int64_t modified_ms;

	/* Holds references. Its strings belong to this node or an ancestor. */
	struct subject subject;
	struct digest
		incarnation; /* of the table, below a snapshot; else zero */
	const struct report *report; /* of a generated file */
	const char *target; /* of a link; of a raw file, its location */
	int variant;	    /* as the kind sees fit */
	bool is_fleeting;   /* its name must be looked up anew for every use */

	_Atomic uint64_t size;	    /* of a file, once it is known */
	_Atomic char last_byte;	    /* of a generated file; set before `size` */
	uint64_t recorded_size;	    /* of a raw file */
	_Atomic(const void *) kept; /* a memo: the text of a moment */
	struct arena arena;
	char name[];
};

/* What a kind's operations work on. */
struct visit {
	struct node *folder;
	const struct metadata
		*now; /* the table's version; NULL outside a table */
};

/* A row of a fixed folder. */
struct child {
	const char *name;
	const struct report *report; /* for a generated file; or else a kind */
	const struct node_kind *kind;
	int variant;
	/* Optional. Without it, the child is always there. */
	bool (*exists)(const struct visit *visit);
	/* Optional. Without it, a child that is there is listed too. */
	bool (*is_listed)(const struct visit *visit);
	/* In place of a name: rows that several folders share. */
	const struct child *group;
};

static inline bool child_ends_table(const struct child *row)
{
	return !row || (!row->name && !row->group);
}

struct listing;

struct node_kind {
	enum node_type type;
	/* Optional: completes a node that a fixed folder's row has begun. */
	int (*prepare)(const struct visit *visit, struct node *node,
		       struct error *err);

	/* A folder has fixed children, found ones, or both. */
	const struct child *children; /* ended by a zeroed row */
	/* Completes `child`, which has its name, or gives -ENOENT. */
	int (*find)(const struct visit *visit, struct node *child,
		    struct error *err);
	int (*list)(const struct visit *visit, struct listing *listing,
		    struct error *err);
	/* Optional: answers node_has_moved() in place of the usual rules. */
	bool (*has_moved)(const struct node *node, const struct metadata *now);
	bool may_vanish; /* a commit can take away its row of a fixed folder */
	bool needs_no_version; /* works while its table cannot be loaded */
	bool changes;	       /* names come and go with commits */
	bool parses_names; /* so -EINVAL is the fault of whoever typed one */
	bool explains;	   /* why a name is not found is worth logging */
};

/* The root of a tree. The caller sets its table, if it has one. */
MUST_CHECK int node_new_root(struct node **out, struct tree *tree,
			     const struct node_kind *kind,
			     const struct subject *subject, struct error *err);

/* Never renders. -ENOENT means that the name is absent, and nothing else. */
MUST_CHECK int node_lookup(struct node *folder, const char *name,
			   struct node **out, struct error *err);

/*
 * Begins work in a folder, giving a reference to release afterwards. -ESTALE if
 * the folder belongs to a table that has since been dropped.
 */
MUST_CHECK int node_version(struct node *folder, struct metadata **out,
			    struct error *err);

/* Whether a commit could make the node's name stand for something else. */
bool node_may_move(const struct node *node);

/* Whether it has, now that the table is at `now`, or NULL if let go. */
bool node_has_moved(const struct node *node, const struct metadata *now);

static inline bool node_is_momentary(const struct node *node)
{
	return node->report && node->report->depends == DEPENDS_ON_MOMENT;
}

static inline bool node_grows(const struct node *node)
{
	return node->report && node->report->depends == DEPENDS_ON_MOUNT;
}

/* Records how a generated file ends. -EBADMSG if it has had another size. */
MUST_CHECK int node_settle_size(struct node *node, uint64_t size,
				char last_byte, struct error *err);

/* Appends the path from the root, without a leading '/'. */
void node_put_path(const struct node *node, struct buffer *out);

/* Writes a failure, with the node's path and `name` if given, to the log. */
void node_log(const struct node *node, const char *name,
	      const struct error *err);

/* For kinds: a copy that lives as long as the node. */
MUST_CHECK int node_keep(struct node *node, struct span text, const char **out,
			 struct error *err);

/* For kinds: whether `now` lacks the node's snapshot, or its base. */
bool node_lost_snapshot(const struct node *node, const struct metadata *now);

/*
 * For kinds: ties the node to one version, or to its context. What a folder
 * binds, the nodes below it inherit, until they bind another.
 */
void node_bind_version(struct node *node, const struct metadata *version);
void node_bind_context(struct node *node, const struct metadata *version);

/* For kinds: makes the node about `snapshot`, and about a diff from `base`. */
void node_bind_snapshot(struct node *node, const struct metadata *version,
			const struct snapshot *snapshot);
void node_bind_base(struct node *node, const struct snapshot *base);

/* For kinds: makes the node a generated file. */
void node_bind_report(struct node *node, const struct metadata *version,
		      const struct report *report);

/* Both accept NULL. */
struct node *node_ref(struct node *node);
void node_unref(struct node *node);
DEFINE_RELEASE(node_release, struct node, node_unref)

static inline int node_absent(struct error *err)
{
	return error_set(err, -ENOENT, "no such file or directory");
}
