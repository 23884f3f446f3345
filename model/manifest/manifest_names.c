#include "model/manifest/manifest_names.h"

#include "model/manifest/fileset.h"

static struct span location_at(const void *files, size_t index)
{
	return ((const struct manifest_file *)files)[index].path;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct fileset_query *query = input;
	struct manifest_names *names = value;

	TRY(manifest_list_get(query->layout, query->snapshot, &names->list,
			      err));
	names->naming =
		(struct naming){ names->list->files.items,
				 names->list->files.count, location_at };
	TRY(naming_build(&names->naming, err));
	names->memo.bytes = naming_bytes(&names->naming);
	return 0;
}

static void clear(void *value)
{
	struct manifest_names *names = value;

	naming_release(&names->naming);
	memo_drop(names->list);
}

int manifest_names_get(const struct layout *layout,
		       const struct snapshot *snapshot,
		       const struct manifest_names **out, struct error *err)
{
	static const struct memo_kind kind = { "manifest names",
					       sizeof(struct manifest_names),
					       build, clear };
	const struct fileset_query query = { layout, snapshot };

	return memo_get(layout_cache(layout), &kind, fileset_identity(&query),
			&query, out, err);
}

int manifest_names_find(const struct layout *layout,
			const struct snapshot *snapshot, const char *location,
			const struct manifest_names **out,
			const struct manifest_file **file, struct error *err)
{
	size_t index;

	TRY(manifest_names_get(layout, snapshot, out, err));
	TRY(naming_find_location(&(*out)->naming, span_of(location), &index,
				 err));
	*file = &(*out)->list->files.items[index];
	return 0;
}
