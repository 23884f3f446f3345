/* Everything that one SOURCE shows, and the tables in use below it. */
#pragma once

#include <pthread.h>

#include "fs/tree/journal.h"
#include "fs/tree/node.h"
#include "fs/tree/refresh.h"

/* Told, from a thread that holds no lock, that a table has another version. */
struct tree_observer {
	void (*changed)(void *context, struct table *table);
	void *context;
};

/* Starts zeroed. */
struct tree {
	struct node *root;
	struct catalog *catalog; /* NULL if the root is a table */
	struct environment *env;
	struct buffer settings; /* the text of .icebergfs/config */
	_Atomic uint64_t round; /* counts refreshes */
	struct tree_observer observer;
	struct refresher refresher;
	struct journals journals;

	pthread_mutex_t lock;		    /* guards `tables` */
	VECTOR(struct tree_table *) tables; /* by identity */
};

/* Connects, and loads the table if `source` is one. `env` must outlive it. */
MUST_CHECK int tree_connect(struct tree *tree, struct environment *env,
			    const char *source, struct error *err);

/* Follows tree_connect(), once the caller has written `settings`. */
MUST_CHECK int tree_make_root(struct tree *tree, bool spreadsheet,
			      struct error *err);

/* A reference to the one table with that identity. Does not load it. */
MUST_CHECK int tree_table(struct tree *tree, struct digest identity,
			  struct identifier name, struct table **out,
			  struct error *err);

/* The node at a path from the root, following links. */
MUST_CHECK int tree_resolve(struct tree *tree, const char *path,
			    struct node **out, struct error *err);

void tree_release(struct tree *tree);
