/* A collection of tables in nested namespaces. Safe from several threads. */
#pragma once

#include "model/table/source.h"

/* A namespace or a table; no levels is the root namespace. */
struct identifier {
	const char *const *levels;
	size_t count;
};

/* Of two that have the same name, the earlier kind hides the later. */
enum catalog_kind {
	CATALOG_TABLE,
	CATALOG_NAMESPACE,
	CATALOG_VIEW,
	CATALOG_KINDS
};

#define CATALOG_ASSUMED 2 /* to be a namespace */

struct catalog_visitor {
	int (*visit)(void *context, struct span name, enum catalog_kind kind,
		     struct error *err);
	void *context;
};

struct catalog {
	const struct catalog_ops *ops;
};

/* Each gives -ENOENT for a name that is not there, and for nothing else. */
struct catalog_ops {
	/*
	 * What lies directly in a namespace, each name once. Loads no table.
	 * Gives 1, with the reason in `err`, if only some may be listed.
	 */
	int (*list)(struct catalog *catalog, struct identifier namespace,
		    const struct catalog_visitor *visitor, struct error *err);
	/*
	 * What a name is, without listing. Gives CATALOG_ASSUMED for one that
	 * we may not ask about, but that tables we may read could lie below.
	 */
	int (*find)(struct catalog *catalog, struct identifier name,
		    enum catalog_kind *out, struct error *err);
	/* Should leave requests to the source's load(). Copies `name`. */
	int (*open_table)(struct catalog *catalog, struct identifier name,
			  struct table_source **out, struct error *err);
	/* After all of its table sources. */
	void (*destroy)(struct catalog *catalog);
	/* If it has views: fills `out` with one's metadata, unchecked. */
	int (*read_view)(struct catalog *catalog, struct identifier name,
			 struct buffer *out, struct error *err);
};

/* What a SOURCE turned out to be: exactly one of the two is set. */
struct connection {
	struct table_source *table;
	struct catalog *catalog;
	bool remote; /* checking it for news costs requests */
};

/*
 * Opens any SOURCE that is not empty, and checks that it answers. `env` has
 * been started; this adds the source's own folder to what it allows.
 */
MUST_CHECK int catalog_connect(struct connection *out, struct environment *env,
			       const char *source, struct error *err);

/* Appends SOURCE as it may be shown: without a password or a query. */
void catalog_put_source(struct buffer *out, const char *source);
