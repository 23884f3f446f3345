/* Numbers distinct byte strings from 0, in order of arrival. Starts zeroed. */
#pragma once

#include "model/base/arena.h"
#include "model/base/vector.h"

#define MAP_ABSENT SIZE_MAX

struct map {
	VECTOR(struct span) keys; /* copies, each with a NUL after it */
	struct map_slot *slots;
	size_t slot_count;
	struct arena arena;
};

/* The key's number, or MAP_ABSENT. */
size_t map_find(const struct map *map, struct span key);

/* Gives 1 if the key is new and 0 if not, with its number in *index. */
MUST_CHECK int map_add(struct map *map, struct span key, size_t *index,
		       struct error *err);

size_t map_bytes(const struct map *map);
void map_release(struct map *map);
