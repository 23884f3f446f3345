#include "model/scan/delete_index.h"

#include "model/io/location.h"

static const struct digest everywhere, positional;

static int compare_digests(struct digest a, struct digest b)
{
	return a.high != b.high ? COMPARE(a.high, b.high) :
				  COMPARE(a.low, b.low);
}

static int compare_groups(const struct delete_item *x,
			  const struct delete_item *y)
{
	int order = compare_digests(x->scope, y->scope);

	return order ? order : compare_digests(x->kind, y->kind);
}

static int compare_items(const void *a, const void *b)
{
	const struct delete_item *x = a, *y = b;
	int order = compare_groups(x, y);

	if (!order)
		order = COMPARE(x->entry->sequence_number,
				y->entry->sequence_number);
	return order ? order : compare_digests(x->identity, y->identity);
}

/* By the path alone, which is all that two spellings are sure to share. */
static struct digest file_scope(struct span location)
{
	return digest_of(location_split(location).path);
}

static int unordered(const struct manifest_entry *entry, struct error *err)
{
	return error_damaged(
		err,
		"%s has no sequence number, so which deletes apply is unknown",
		entry->path);
}

static int classify(const struct table_context *context,
		    const struct manifest_entry *entry,
		    struct delete_item *item, struct error *err)
{
	const struct delete_target *target = entry->target;

	item->scope = entry->partition->identity;
	item->kind = positional;
	if (entry->sequence_number < 0)
		return unordered(entry, err);
	if (entry->content == CONTENT_POSITION_DELETES) {
		if (target->data_file.len)
			item->scope = file_scope(target->data_file);
		return 0;
	}
	if (!target->equality_count)
		return error_damaged(
			err, "the equality delete file %s has no equality_ids",
			entry->path);
	for (size_t i = 0; i < target->equality_count; i++) {
		struct digest member = { 0 };

		digest_add_number(&member, target->equality_ids[i]);
		digest_sum(&item->kind, member);
	}
	if (!table_context_spec(context, entry->partition->spec_id)
		     ->spec->is_partitioned)
		item->scope = everywhere;
	return 0;
}

int delete_index_add(struct delete_index *index,
		     const struct table_context *context,
		     const struct fileset_cursor *at, struct lifetime life,
		     struct error *err)
{
	const struct manifest_entry *entry = at->entry;
	struct delete_item item = {
		.entry = entry,
		.origin = at->origin,
		.life = life,
		.identity = manifest_entry_identity(entry),
		.left_in_group = 1,
		.rows = manifest_entry_rows(entry),
	};

	TRY(classify(context, entry, &item, err));
	if (entry->content == CONTENT_EQUALITY_DELETES)
		index->keys += item.rows;
	return vector_add(&index->items, err, item);
}

void delete_index_sort(struct delete_index *index)
{
	vector_sort(&index->items, compare_items);
	for (size_t i = index->items.count; i-- > 0;) {
		struct delete_item *item = &index->items.items[i];
		const struct delete_item *later = item + 1;

		item->first_birth = item->life.born;
		item->last_change = item->life.died == FOREVER ?
					    item->life.born :
					    item->life.died;
		if (i + 1 == index->items.count ||
		    compare_groups(item, later) ||
		    item->entry->target->data_file.len)
			continue;
		digest_sum(&item->identity, later->identity);
		item->left_in_group += later->left_in_group;
		item->rows += later->rows;
		item->first_birth = MIN(item->first_birth, later->first_birth);
		item->last_change = MAX(item->last_change, later->last_change);
	}
}

static int build(void *value, const void *input, struct error *err)
{
	const struct fileset_query *query = input;
	struct delete_index *index = value;

	TRY(fileset_get(query, &index->files, err));
	for (struct fileset_cursor at = { index->files }; fileset_next(&at);)
		TRY(delete_index_add(index, query->context, &at,
				     (struct lifetime){ 0, FOREVER }, err));
	delete_index_sort(index);
	index->memo.bytes = vector_bytes(&index->items);
	return 0;
}

static void clear(void *value)
{
	struct delete_index *index = value;

	vector_release(&index->items);
	memo_drop(index->files);
}

int delete_index_get(const struct table_context *context,
		     const struct snapshot *snapshot,
		     const struct delete_index **out, struct error *err)
{
	static const struct memo_kind kind = { "delete index",
					       sizeof(struct delete_index),
					       build, clear };
	const struct fileset_query query = { .context = context,
					     .snapshot = snapshot,
					     .content = FILES_DELETES };

	return memo_get(table_context_cache(context), &kind,
			fileset_identity(&query), &query, out, err);
}

static size_t first_in_scope(const struct delete_index *index,
			     struct digest scope)
{
	size_t low = 0, high = index->items.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_digests(index->items.items[middle].scope, scope) <
		    0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A position delete reaches its own commit's rows; an equality delete not. */
static size_t first_that_applies(const struct delete_group *group,
				 const struct manifest_entry *data)
{
	bool strictly =
		group->items->entry->content == CONTENT_EQUALITY_DELETES;
	size_t low = 0, high = group->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (group->items[middle].entry->sequence_number - strictly <
		    data->sequence_number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int add_group(const struct delete_index *index,
		     struct delete_match *match, struct delete_group group,
		     struct error *err)
{
	const struct delete_item *first = &group.items[group.first];

	if (first->entry->content == CONTENT_EQUALITY_DELETES) {
		digest_sum(&match->equalities_identity, first->identity);
		return vector_add(&match->equalities, err, group);
	}
	/* A vector holds all of its data file's earlier position deletes. */
	if (!index->spans_snapshots &&
	    manifest_entry_is_vector(first->entry) != match->has_vector) {
		if (match->has_vector)
			return 0;
		match->has_vector = true;
		match->positions.count = 0;
		match->positions_identity = (struct digest){ 0 };
	}
	digest_sum(&match->positions_identity, first->identity);
	return vector_add(&match->positions, err, group);
}

/*
 * The specification would ignore such a delete, older Java readers apply it and
 * newer ones refuse it, so neither set of rows is safe to give.
 */
static int check_partition(const struct manifest_entry *delete,
			   const struct manifest_entry *data, struct error *err)
{
	if (digest_equal(delete->partition->identity,
			 data->partition->identity))
		return 0;
	return error_damaged(
		err,
		"delete file %s: it is in another partition or spec "
		"than the data file that it names, %s",
		delete->path, data->path);
}

static int match_scope(const struct delete_index *index, struct digest scope,
		       const struct manifest_entry *data,
		       struct delete_match *match, struct error *err)
{
	const struct delete_item *item =
		index->items.items + first_in_scope(index, scope);

	for (; item < index->items.items + index->items.count &&
	       digest_equal(item->scope, scope);
	     item += item->left_in_group) {
		struct delete_group group = { item, item->left_in_group };
		struct span named = item->entry->target->data_file;

		if (named.len &&
		    !location_same_file(named, manifest_entry_path(data)))
			continue;
		if (data->sequence_number < 0)
			return unordered(data, err);
		group.first = first_that_applies(&group, data);
		if (group.first == group.count)
			continue;
		if (named.len)
			TRY(check_partition(item->entry, data, err));
		TRY(add_group(index, match, group, err));
	}
	return 0;
}

int delete_index_match(const struct delete_index *index,
		       const struct manifest_entry *data,
		       struct delete_match *match, struct error *err)
{
	match->positions.count = match->equalities.count = 0;
	match->positions_identity = match->equalities_identity =
		(struct digest){ 0 };
	match->has_vector = false;
	if (!index || !index->items.count)
		return 0;
	TRY(match_scope(index, file_scope(manifest_entry_path(data)), data,
			match, err));
	TRY(match_scope(index, data->partition->identity, data, match, err));
	return match_scope(index, everywhere, data, match, err);
}

/*
 * Compactions leave delete files behind that are too old for any data. A memo
 * for each `first` would load a group once for every commit, so the group is
 * halved: under half of what is loaded is needless, and all the memos of a
 * group together are about twice its size.
 */
int delete_group_get(const struct memo_kind *kind, struct digest key,
		     struct delete_source source, const void **out,
		     struct error *err)
{
	struct cache *cache = table_context_cache(source.context);
	struct delete_group *group = &source.group;

	for (;;) {
		size_t older = group->count / 2;
		struct digest of_group = key;

		digest_add(&of_group, group->items->identity);
		if (!older || older > group->first)
			return memo_get(cache, kind, of_group, &source, out,
					err);
		*out = memo_peek(cache, kind, of_group);
		if (*out)
			return 0;
		group->items += older;
		group->count -= older;
		group->first -= older;
	}
}

void delete_match_release(struct delete_match *match)
{
	vector_release(&match->positions);
	vector_release(&match->equalities);
}
