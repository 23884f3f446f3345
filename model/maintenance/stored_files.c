#include "model/maintenance/stored_files.h"

struct input {
	const struct metadata *metadata;
	const struct filter *filter;
};

/* Goes through the snapshots from the newest. */
struct collector {
	struct stored_files *out;
	const struct input *in;
	const struct snapshot *newer; /* the last whose files were taken */
	/* By bundle, whether it was met; by file, as below. */
	struct buffer bundles, files;
};

enum {
	UNSEEN,
	NAMED,
	TAKEN
};

static void collector_release(struct collector *c)
{
	buffer_release(&c->bundles);
	buffer_release(&c->files);
}

/* Whether the snapshot names a data file that no newer one does. */
static bool names_more(struct collector *c, size_t snapshot)
{
	const struct reachable *reachable = c->out->reachable;
	const struct reachable_bundle *list = &reachable->snapshots[snapshot];
	const size_t before = c->out->unpruned_count;

	for (size_t i = 0; i < list->members.count; i++) {
		const uint32_t number = list->members.items[i];
		const struct reachable_bundle *bundle =
			&reachable->bundles.items[number];

		for (size_t k = 0;
		     !c->bundles.data[number] && k < bundle->members.count;
		     k++) {
			uint32_t file = bundle->members.items[k];

			if (c->files.data[file] != UNSEEN ||
			    reachable->files.items[file].kind != CONTENT_DATA)
				continue;
			c->files.data[file] = NAMED;
			c->out->unpruned_count++;
		}
		c->bundles.data[number] = true;
	}
	return c->out->unpruned_count > before;
}

/* In reverse, as the whole is turned round at the end. */
static int take_files(struct collector *c, const struct snapshot *snapshot,
		      struct error *err)
{
	const struct fileset_query query = { .context =
						     c->in->metadata->context,
					     .snapshot = snapshot,
					     .content = FILES_DATA,
					     .filter = c->in->filter,
					     .subtracts = c->newer != NULL,
					     .other = c->newer };
	SCOPED(memo_release) const struct fileset *set = NULL;

	TRY(fileset_get(&query, &set, err));
	c->newer = snapshot;
	if (set->entries.count)
		TRY(memo_holds_add(&c->out->held, memo_hold(set), err));
	for (size_t i = set->entries.count; i-- > 0;) {
		const struct manifest_entry *entry = set->entries.items[i];
		size_t number = reachable_find(c->out->reachable,
					       manifest_entry_path(entry));

		if (number == MAP_ABSENT)
			return error_damaged(
				err, "the manifest that names %s has changed",
				entry->path);
		if (c->files.data[number] != TAKEN)
			TRY(vector_add(&c->out->files, err,
				       (struct stored_file){
					       *entry, snapshot->id, number }));
		c->files.data[number] = TAKEN;
	}
	return 0;
}

static int collect(struct stored_files *stored, const struct input *in,
		   struct error *err)
{
	SCOPED(collector_release)
	struct collector c = { .out = stored, .in = in };
	SCOPED(vector_release) struct snapshot_list by_age = { 0 };

	buffer_repeat(&c.bundles, false, stored->reachable->bundles.count);
	buffer_repeat(&c.files, UNSEEN, stored->reachable->files.count);
	if (c.bundles.failed || c.files.failed)
		return error_memory(err);
	TRY(metadata_by_age(in->metadata, &by_age, err));
	for (size_t i = by_age.count; i-- > 0;)
		if (names_more(&c, metadata_index(in->metadata,
						  by_age.items[i]->id)))
			TRY(take_files(&c, by_age.items[i], err));
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct input *in = input;
	struct stored_files *stored = value;

	TRY(reachable_get(in->metadata, REACHABLE_CACHED, &stored->reachable,
			  err));
	TRY(reachable_check_sure(stored->reachable, err));
	TRY(collect(stored, in, err));
	for (size_t i = stored->files.count; i-- > 0;)
		TRY(fileset_add(&stored->set, &stored->files.items[i].entry,
				err));
	TRY(fileset_finish(&stored->set, err));
	stored->set.memo.bytes +=
		vector_bytes(&stored->files) + vector_bytes(&stored->held);
	return 0;
}

static void clear(void *value)
{
	struct stored_files *stored = value;

	fileset_clear(&stored->set);
	vector_release(&stored->files);
	memo_holds_release(&stored->held);
	memo_drop(stored->reachable);
}

int stored_files_get(const struct metadata *metadata,
		     const struct filter *filter,
		     const struct stored_files **out, struct error *err)
{
	static const struct memo_kind kind = { "stored files",
					       sizeof(struct stored_files),
					       build, clear };
	const struct input input = { metadata, filter };
	struct digest key = metadata->identity;

	if (filter)
		digest_add(&key, filter->identity);
	return memo_get(table_context_cache(metadata->context), &kind, key,
			&input, out, err);
}

/* Gives each of a bundle's members, a row of `to`, the bits of `from`. */
static void pass_on(const uint64_t *from, const struct reachable_bundle *bundle,
		    uint64_t *to, size_t words)
{
	for (size_t i = 0; i < bundle->members.count; i++)
		for (size_t w = 0; w < words; w++)
			to[bundle->members.items[i] * words + w] |= from[w];
}

static void mark_ancestry(uint64_t *snapshots, size_t words,
			  const struct metadata *metadata, size_t ref)
{
	const uint64_t bit = UINT64_C(1) << ref % 64;
	size_t at = metadata_index(metadata,
				   metadata->named_refs.items[ref].snapshot_id);

	while (at != METADATA_ABSENT &&
	       !(snapshots[at * words + ref / 64] & bit)) {
		snapshots[at * words + ref / 64] |= bit;
		at = metadata_index(metadata,
				    metadata->snapshots.items[at]->parent_id);
	}
}

int keepers_find(struct keepers *out, const struct metadata *metadata,
		 const struct reachable *reachable, struct error *err)
{
	const size_t words = metadata->named_refs.count / 64 + 1,
		     row_bytes = words * sizeof(uint64_t);
	SCOPED(pointer_release)
	uint64_t *snapshots = calloc(reachable->snapshot_count + 1, row_bytes);
	SCOPED(pointer_release)
	uint64_t *bundles = calloc(reachable->bundles.count + 1, row_bytes);

	out->words = words;
	out->bits = calloc(reachable->files.count + 1, row_bytes);
	if (!snapshots || !bundles || !out->bits)
		return error_memory(err);
	for (size_t ref = 0; ref < metadata->named_refs.count; ref++)
		mark_ancestry(snapshots, words, metadata, ref);
	for (size_t i = 0; i < reachable->snapshot_count; i++)
		pass_on(&snapshots[i * words], &reachable->snapshots[i],
			bundles, words);
	for (size_t i = 0; i < reachable->bundles.count; i++)
		pass_on(&bundles[i * words], &reachable->bundles.items[i],
			out->bits, words);
	return 0;
}

void keepers_release(struct keepers *keepers)
{
	free(keepers->bits);
}
