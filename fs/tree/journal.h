/*
 * commits.log, the one file that grows. Its text outlives versions, inodes and
 * idle tables, so that for the life of the mount it is only ever appended to.
 */
#pragma once

#include <pthread.h>

#include "fs/tree/content.h"

/* Starts zeroed but for the lock, which guards the rest and each journal. */
struct journals {
	pthread_mutex_t lock;
	struct map nodes; /* by identity; numbers `all` */
	VECTOR(struct journal) all;
};

/* Appends the commits that are new, and sets `node->size`. */
MUST_CHECK int journal_measure(struct node *node, struct error *err);

MUST_CHECK int journal_open(struct content **out, struct node *node,
			    struct error *err);

void journals_release(struct journals *journals);
