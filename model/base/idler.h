/*
 * Something that holds memory for a reader who may stop reading, as a pager
 * does. Once it has gone unused for a while, it is told to rest: to give back
 * what it can make again.
 */
#pragma once

#include "model/base/turn.h"

/* Set `turn` and `rest`. The other members start zeroed. */
struct idler {
	struct turn turn; /* guards the owner's state, and the next three */
	/* Called with the turn taken. False to be asked again later. */
	bool (*rest)(struct idler *idler);
	int64_t used_ms;
	unsigned rests;
	bool is_listed;

	struct idler *next, **link; /* guarded by the list's own lock */
};

/* Bracket each use. One thread at a time gets in. */
MUST_CHECK int idler_enter(struct idler *idler, struct error *err);
void idler_leave(struct idler *idler);

/* Call before the owner is taken apart. Waits if it is being put to rest. */
void idler_release(struct idler *idler);

/* Rests all that have been idle for long at `now_ms`. True if any was. */
bool idler_sweep(int64_t now_ms);
