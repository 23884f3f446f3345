#include "model/base/map.h"

#include "model/base/hash.h"

struct map_slot {
	uint32_t hash;
	uint32_t number; /* the key's index plus one; 0 in an empty slot */
};

static struct map_slot *probe(const struct map *map, struct span key,
			      uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct map_slot *slot = &map->slots[i & (map->slot_count - 1)];

		if (!slot->number ||
		    (slot->hash == hash &&
		     span_equal(map->keys.items[slot->number - 1], key)))
			return slot;
	}
}

static int grow(struct map *map, struct error *err)
{
	size_t count = MAX(map->slot_count * 2, 8);
	struct map_slot *slots =
		count <= UINT32_MAX ? calloc(count, sizeof(*slots)) : NULL;

	if (!slots)
		return error_memory(err);
	for (size_t i = 0; i < map->slot_count; i++) {
		size_t at = map->slots[i].hash;

		if (!map->slots[i].number)
			continue;
		while (slots[at & (count - 1)].number)
			at++;
		slots[at & (count - 1)] = map->slots[i];
	}
	free(map->slots);
	map->slots = slots;
	map->slot_count = count;
	return 0;
}

size_t map_find(const struct map *map, struct span key)
{
	if (!map->keys.count)
		return MAP_ABSENT;
	return (size_t)probe(map, key, (uint32_t)hash_span(key))->number - 1;
}

int map_add(struct map *map, struct span key, size_t *index, struct error *err)
{
	uint32_t hash = (uint32_t)hash_span(key);
	struct map_slot *slot;

	if (map->keys.count * 2 >= map->slot_count)
		TRY(grow(map, err));
	slot = probe(map, key, hash);
	if (slot->number) {
		*index = slot->number - 1;
		return 0;
	}
	key.data = arena_copy(&map->arena, key);
	if (!key.data)
		return error_memory(err);
	*index = map->keys.count;
	TRY(vector_add(&map->keys, err, key));
	*slot = (struct map_slot){ hash, (uint32_t)map->keys.count };
	return 1;
}

size_t map_bytes(const struct map *map)
{
	return vector_bytes(&map->keys) + map->arena.bytes +
	       map->slot_count * sizeof(*map->slots);
}

void map_release(struct map *map)
{
	vector_release(&map->keys);
	free(map->slots);
	arena_release(&map->arena);
	*map = (struct map){ 0 };
}
