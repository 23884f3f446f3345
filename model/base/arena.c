#include "model/base/arena.h"

#include <stdlib.h>

struct arena_block {
	struct arena_block *next;
	char data[];
};

bool arena_reserve(struct arena *arena, size_t bytes)
{
	struct arena_block *block;

	if (bytes <= arena->left && arena->next)
		return true;
	/* Growing by a half keeps arenas of any size fairly tight. */
	bytes = MAX(bytes, MIN(arena->bytes / 2 + 512, 64 * KIB));
	block = malloc(sizeof(*block) + bytes);
	if (!block)
		return false;
	block->next = arena->blocks;
	arena->blocks = block;
	arena->next = block->data;
	arena->left = bytes;
	arena->bytes += sizeof(*block) + bytes;
	return true;
}

static void *take(struct arena *arena, size_t bytes)
{
	void *start;

	bytes = (bytes + 7) & ~(size_t)7;
	if (!arena_reserve(arena, bytes))
		return NULL;
	start = arena->next;
	arena->next += bytes;
	arena->left -= bytes;
	return start;
}

void *arena_array(struct arena *arena, size_t count, size_t item_bytes)
{
	size_t bytes;
	void *items;

	if (__builtin_mul_overflow(count, item_bytes, &bytes) ||
	    bytes > SIZE_MAX / 2)
		return NULL;
	items = take(arena, bytes);
	return items ? memset(items, 0, bytes) : NULL;
}

char *arena_copy(struct arena *arena, struct span s)
{
	char *copy = take(arena, s.len + 1);

	if (!copy)
		return NULL;
	if (s.len)
		memcpy(copy, s.data, s.len);
	copy[s.len] = '\0';
	return copy;
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
