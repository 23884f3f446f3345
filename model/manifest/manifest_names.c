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

	TRY(manifest_list_get(query->context, query->snapshot, &names->list,
			      err));
	names->names =
		(struct file_names){ names->list->files.items,
				     names->list->files.count, location_at };
	TRY(file_names_build(&names->names, err));
	names->memo.bytes = file_names_bytes(&names->names);
	return 0;
}

static void clear(void *value)
{
	struct manifest_names *names = value;

	file_names_release(&names->names);
	memo_drop(names->list);
}

int manifest_names_get(const struct table_context *context,
		       const struct snapshot *snapshot,
		       const struct manifest_names **out, struct error *err)
{
	static const struct memo_kind kind = { "manifest names",
					       sizeof(struct manifest_names),
					       build, clear };
	const struct fileset_query query = { .context = context,
					     .snapshot = snapshot };

	return memo_get(table_context_cache(context), &kind,
			fileset_identity(&query), &query, out, err);
}

int manifest_names_find(const struct table_context *context,
			const struct snapshot *snapshot, const char *location,
			const struct manifest_names **out,
			const struct manifest_file **file, struct error *err)
{
	size_t index;

	TRY(manifest_names_get(context, snapshot, out, err));
	TRY(file_names_find_location(&(*out)->names, span_of(location), &index,
				     err));
	*file = &(*out)->list->files.items[index];
	return 0;
}
