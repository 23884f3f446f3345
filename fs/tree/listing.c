#include "fs/tree/listing.h"

int listing_add(struct listing *listing, struct span name, enum node_type type,
		struct error *err)
{
	size_t index;
	int fresh = map_add(&listing->added, name, &index, err);

	return fresh <= 0 ? fresh :
			    vector_add(&listing->types, err, (uint8_t)type);
}

static int add_rows(struct listing *listing, const struct visit *visit,
		    const struct child *row, struct error *err)
{
	for (; !child_ends_table(row); row++) {
		if ((row->exists && !row->exists(visit)) ||
		    (row->is_listed && !row->is_listed(visit)))
			continue;
		if (row->group)
			TRY(add_rows(listing, visit, row->group, err));
		else
			TRY(listing_add(listing, span_of(row->name),
					row->report ? NODE_FILE :
						      row->kind->type,
					err));
	}
	return 0;
}

int listing_open(struct listing *listing, struct node *folder,
		 struct error *err)
{
	SCOPED(metadata_release) struct metadata *now = NULL;
	struct visit visit = { folder };

	TRY(node_version(folder, &now, err));
	visit.now = now;
	TRY(add_rows(listing, &visit, folder->kind->children, err));
	return folder->kind->list ? folder->kind->list(&visit, listing, err) :
				    0;
}

size_t listing_count(const struct listing *listing)
{
	return listing->types.count +
	       (listing->snapshots_of ? listing->snapshots_of->snapshots.count :
					0) +
	       (listing->names ? listing->names->count : 0);
}

int listing_get(const struct listing *listing, size_t index,
		struct buffer *name, enum node_type *type, struct error *err)
{
	size_t viewed = index - listing->types.count;

	name->len = 0;
	*type = index < listing->types.count ? listing->types.items[index] :
					       listing->viewed_type;
	if (index < listing->types.count)
		buffer_put(name, listing->added.keys.items[index]);
	else if (listing->snapshots_of)
		snapshot_put_name(
			name, listing->snapshots_of->snapshots.items[viewed]);
	else if (!file_names_is_repeat(listing->names, viewed))
		file_names_put(listing->names, viewed, name);
	TRY(buffer_check(name, err));
	return name->len > 0;
}

void listing_release(struct listing *listing)
{
	map_release(&listing->added);
	vector_release(&listing->types);
	metadata_unref(listing->snapshots_of);
	memo_drop(listing->memo);
}
