#include "model/catalog/names.h"

int catalog_names_add(struct catalog_names *names, enum catalog_kind kind,
		      struct span name, struct error *err)
{
	size_t index;

	if (name.len)
		TRY(map_add(&names->of[kind], name, &index, err));
	return 0;
}

bool catalog_names_is_empty(const struct catalog_names *names)
{
	for (enum catalog_kind kind = 0; kind < CATALOG_KINDS; kind++)
		if (names->of[kind].keys.count)
			return false;
	return true;
}

static bool is_hidden(const struct catalog_names *names, enum catalog_kind kind,
		      struct span name)
{
	for (enum catalog_kind winner = 0; winner < kind; winner++)
		if (map_find(&names->of[winner], name) != MAP_ABSENT)
			return true;
	return false;
}

int catalog_names_visit(const struct catalog_names *names,
			const struct catalog_visitor *visitor,
			struct error *err)
{
	for (enum catalog_kind kind = 0; kind < CATALOG_KINDS; kind++) {
		const struct map *map = &names->of[kind];

		for (size_t i = 0; i < map->keys.count; i++)
			if (!is_hidden(names, kind, map->keys.items[i]))
				TRY(visitor->visit(visitor->context,
						   map->keys.items[i], kind,
						   err));
	}
	return 0;
}

void catalog_names_release(struct catalog_names *names)
{
	for (enum catalog_kind kind = 0; kind < CATALOG_KINDS; kind++)
		map_release(&names->of[kind]);
}
