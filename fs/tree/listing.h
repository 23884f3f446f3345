/*
 * A folder's names as they were at one moment, each at a fixed index. Large
 * folders are views, and spell a name only when it is asked for.
 */
#pragma once

#include "fs/tree/node.h"

/* Starts zeroed. Once open, it is only read. */
struct listing {
	/* The names that were added come first. */
	struct map added;
	VECTOR(uint8_t) types;

	/* Then those of a view, if the kind sets one up: either of these. */
	struct metadata *snapshots_of; /* a reference */
	const struct file_names *names;
	const void *memo; /* a hold, which keeps `names` alive */
	enum node_type viewed_type;
};

MUST_CHECK int listing_open(struct listing *listing, struct node *folder,
			    struct error *err);

size_t listing_count(const struct listing *listing);

/* Replaces `name`, and gives 1; or gives 0 for an index that has no name. */
MUST_CHECK int listing_get(const struct listing *listing, size_t index,
			   struct buffer *name, enum node_type *type,
			   struct error *err);

/* For kinds. A name that is there already is left as it is. */
MUST_CHECK int listing_add(struct listing *listing, struct span name,
			   enum node_type type, struct error *err);

void listing_release(struct listing *listing);
