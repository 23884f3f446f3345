/* Many small allocations with one lifetime. Starts zeroed. */
#pragma once

#include "model/base/span.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t bytes; /* taken from the system */
};

/* Makes room for that much in one allocation. False on failure. */
bool arena_reserve(struct arena *arena, size_t bytes);

/* Zeroed and aligned for a pointer. NULL only on failure. */
void *arena_array(struct arena *arena, size_t count, size_t item_bytes);

/* A copy with a NUL after it, or NULL. */
char *arena_copy(struct arena *arena, struct span s);

void arena_release(struct arena *arena);
