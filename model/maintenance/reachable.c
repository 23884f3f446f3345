#include "model/maintenance/reachable.h"

#include "model/base/parallel.h"
#include "model/io/location.h"
#include "model/manifest/shortfall.h"

/* How many manifest lists are read at a time. */
#define LISTS_AT_ONCE 64

struct input {
	const struct metadata *metadata;
	enum reachable_mode mode;
};

struct builder {
	struct reachable *reachable;
	const struct metadata *metadata;
	const struct table_context *context;
	bool tolerant;
	size_t snapshot; /* the one in hand */
	size_t first;	 /* the snapshot of `lists[0]` */
	const struct manifest_list *lists[LISTS_AT_ONCE];

	/* By recorded location. */
	VECTOR(uint32_t) bundle_of; /* for a manifest; else REACHABLE_NOBODY */
	VECTOR(struct manifest_census) censuses; /* by bundle */
	struct buffer location, real;
};

const char *reachable_kind_name(uint8_t kind)
{
	static const char *const names[REACHABLE_KINDS] = {
		"data",	    "position_deletes", "equality_deletes",
		"manifest", "manifest_list",	"statistics",
	};

	return names[kind];
}

/* Two spellings of one file must not pass for two files. */
static int locate(struct builder *b, struct span recorded,
		  struct reachable_file *file, struct span *location,
		  struct error *err)
{
	struct file_status status;
	int rc;

	TRY(locator_resolve(&b->context->locator, recorded, &b->location, err));
	*location = buffer_span(&b->location);
	if (!location_is_local(*location))
		return 0;
	b->real.len = 0;
	rc = file_io_stat(&b->context->io, buffer_text(&b->location), &status,
			  &b->real, err);
	file->missing = rc == -ENODATA;
	file->size_bytes = rc == 0 ? status.size : 0;
	if (rc == 0)
		*location = buffer_span(&b->real);
	return file->missing ?
		       0 :
		       error_wrap(err, rc, "%s", buffer_text(&b->location));
}

/* Gives the number of a recorded location in *index. */
static int note(struct builder *b, struct span recorded, uint8_t kind,
		int64_t size_bytes, size_t *index, struct error *err)
{
	struct reachable_file file = { .size_bytes =
					       (uint64_t)MAX(size_bytes, 0),
				       .snapshot = b->snapshot,
				       .kind = kind };
	struct reachable *reachable = b->reachable;
	struct span location;
	size_t number;
	int fresh = map_add(&b->reachable->recorded, recorded, index, err);

	if (fresh <= 0)
		return fresh;
	TRY(locate(b, recorded, &file, &location, err));
	TRY(map_add(&reachable->locations, location, &number, err));
	TRY(vector_add(&b->reachable->file_of, err, (uint32_t)number));
	TRY(vector_add(&b->bundle_of, err, REACHABLE_NOBODY));
	if (number < reachable->files.count)
		return 0;
	file.location = reachable->locations.keys.items[number].data;
	file.recorded = reachable->recorded.keys.items[*index].data;
	file.path = span_equal(location, buffer_span(&b->location)) ?
			    file.location :
			    arena_copy(&reachable->arena,
				       buffer_span(&b->location));
	return file.path ? vector_add(&reachable->files, err, file) :
			   error_memory(err);
}

static int add_bundle(struct builder *b, size_t index,
		      struct reachable_bundle **out, struct error *err)
{
	TRY(vector_add(&b->censuses, err, (struct manifest_census){ 0 }));
	TRY(vector_add(&b->reachable->bundles, err,
		       (struct reachable_bundle){ 0 }));
	*out = &b->reachable->bundles.items[b->reachable->bundles.count - 1];
	return vector_add(&(*out)->members, err,
			  b->reachable->file_of.items[index]);
}

static int tolerate(const struct builder *b, int rc)
{
	return b->tolerant && rc == -ENODATA ? 0 : rc;
}

static int read_manifest(struct builder *b, const struct manifest_file *file,
			 size_t index, struct error *err)
{
	SCOPED(memo_release) const struct manifest *manifest = NULL;
	struct reachable_bundle *bundle;

	TRY(tolerate(b, manifest_get(b->context, file, &manifest, err)));
	b->bundle_of.items[index] = (uint32_t)b->reachable->bundles.count;
	TRY(add_bundle(b, index, &bundle, err));
	if (manifest)
		b->censuses.items[b->censuses.count - 1] =
			manifest_census(manifest);
	for (size_t i = 0; manifest && i < manifest->entries.count; i++) {
		const struct manifest_entry *entry =
			&manifest->entries.items[i];

		TRY(note(b, manifest_entry_path(entry), entry->content,
			 entry->size_bytes, &index, err));
		TRY(vector_add(&bundle->members, err,
			       b->reachable->file_of.items[index]));
	}
	vector_trim(&bundle->members);
	return 0;
}

/* Warms the cache in parallel where each manifest costs a request. */
static int prefetch(struct builder *b, const struct manifest_list *list,
		    struct manifest_group *group, struct error *err)
{
	for (size_t i = 0; b->context->is_remote && i < list->files.count; i++)
		if (map_find(&b->reachable->recorded,
			     list->files.items[i].path) == MAP_ABSENT)
			TRY(vector_add(&group->files, err,
				       &list->files.items[i]));
	return group->files.count ?
		       tolerate(b,
				manifest_group_load(group, b->context, err)) :
		       0;
}

static int add_snapshot(struct builder *b, const struct manifest_list *list,
			struct error *err)
{
	SCOPED(manifest_group_release) struct manifest_group group = { 0 };
	SCOPED(buffer_release) struct buffer recorded = { 0 };
	struct reachable_bundle *bundles =
					&b->reachable->snapshots[b->snapshot],
				*own;
	const struct snapshot *snapshot =
		b->metadata->snapshots.items[b->snapshot];
	struct file_tally tally = { 0 };
	size_t index;

	jscan_put_text(&recorded, snapshot_details(snapshot).manifest_list);
	TRY(buffer_check(&recorded, err));
	if (recorded.len) {
		TRY(note(b, buffer_span(&recorded), REACHABLE_MANIFEST_LIST,
			 list ? (int64_t)list->size_bytes : 0, &index, err));
		TRY(vector_add(&bundles->members, err,
			       (uint32_t)b->reachable->bundles.count));
		TRY(add_bundle(b, index, &own, err));
	}
	if (!list)
		return 0;
	TRY(prefetch(b, list, &group, err));
	for (size_t i = 0; i < list->files.count; i++) {
		const struct manifest_file *file = &list->files.items[i];

		TRY(note(b, file->path, REACHABLE_MANIFEST, file->length,
			 &index, err));
		if (b->bundle_of.items[index] == REACHABLE_NOBODY)
			TRY(read_manifest(b, file, index, err));
		TRY(vector_add(&bundles->members, err,
			       b->bundle_of.items[index]));
		file_tally_add(&tally, file,
			       b->censuses.items[b->bundle_of.items[index]]);
	}
	vector_trim(&bundles->members);
	if (b->reachable->doubt ||
	    shortfall_rule_out_cut(snapshot, list, &tally, err) == 0)
		return 0;
	b->reachable->doubt =
		arena_copy(&b->reachable->arena, span_of(err->message));
	return b->reachable->doubt ? 0 : error_memory(err);
}

static int load_list(void *context, size_t index, struct error *err)
{
	struct builder *b = context;

	return tolerate(b,
			manifest_list_get(
				b->context,
				b->metadata->snapshots.items[b->first + index],
				&b->lists[index], err));
}

static int add_snapshots(struct builder *b, struct error *err)
{
	int rc = 0;

	for (; rc == 0 && b->first < b->reachable->snapshot_count;
	     b->first += LISTS_AT_ONCE) {
		size_t count = MIN(b->reachable->snapshot_count - b->first,
				   LISTS_AT_ONCE);

		memset(b->lists, 0, sizeof(b->lists));
		rc = parallel_for(count, b->context->threads, load_list, b,
				  err);
		for (size_t i = 0; i < count; i++) {
			b->snapshot = b->first + i;
			if (rc == 0)
				rc = add_snapshot(b, b->lists[i], err);
			memo_drop(b->lists[i]);
		}
	}
	return rc;
}

static int add_statistics(struct builder *b, const char *key, struct error *err)
{
	SCOPED(buffer_release) struct buffer recorded = { 0 };
	struct span rest = jscan_elements(metadata_member(b->metadata, key)),
		    item;

	while (jscan_next_element(&rest, &item)) {
		int128_t id;
		size_t index;

		recorded.len = 0;
		jscan_put_text(&recorded, jscan_get(item, "statistics-path"));
		TRY(buffer_check(&recorded, err));
		TRY(json_fields_check_location(buffer_span(&recorded),
					       "statistics-path", err));
		b->snapshot =
			snapshot_parse_id(jscan_get(item, "snapshot-id"), &id) ?
				metadata_index(b->metadata, id) :
				METADATA_ABSENT;
		TRY(note(b, buffer_span(&recorded), REACHABLE_STATISTICS,
			 jscan_int64_or(jscan_get(item, "file-size-in-bytes"),
					0),
			 &index, err));
		TRY(vector_add(&b->reachable->statistics, err,
			       (struct reachable_statistics){
				       b->reachable->file_of.items[index],
				       b->snapshot }));
	}
	return 0;
}

static void builder_release(struct builder *b)
{
	vector_release(&b->bundle_of);
	vector_release(&b->censuses);
	buffer_release(&b->location);
	buffer_release(&b->real);
}

static int build(void *value, const void *input, struct error *err)
{
	const struct input *in = input;
	struct reachable *reachable = value;
	SCOPED(builder_release)
	struct builder b = { reachable, in->metadata, in->metadata->context,
			     in->mode == REACHABLE_TOLERANT };

	reachable->snapshots = calloc(in->metadata->snapshots.count + 1,
				      sizeof(*reachable->snapshots));
	if (!reachable->snapshots)
		return error_memory(err);
	reachable->snapshot_count = in->metadata->snapshots.count;
	TRY(add_snapshots(&b, err));
	TRY(add_statistics(&b, "statistics", err));
	TRY(add_statistics(&b, "partition-statistics", err));

	reachable->memo.bypass = in->mode != REACHABLE_CACHED;
	reachable->memo.bytes = vector_bytes(&reachable->files) +
				vector_bytes(&reachable->bundles) +
				map_bytes(&reachable->locations) +
				map_bytes(&reachable->recorded) +
				vector_bytes(&reachable->file_of) +
				reachable->arena.bytes;
	for (size_t i = 0; i < reachable->bundles.count; i++)
		reachable->memo.bytes +=
			vector_bytes(&reachable->bundles.items[i].members);
	for (size_t i = 0; i < reachable->snapshot_count; i++)
		reachable->memo.bytes +=
			sizeof(*reachable->snapshots) +
			vector_bytes(&reachable->snapshots[i].members);
	return 0;
}

static void clear(void *value)
{
	struct reachable *reachable = value;

	for (size_t i = 0; i < reachable->bundles.count; i++)
		vector_release(&reachable->bundles.items[i].members);
	for (size_t i = 0; i < reachable->snapshot_count; i++)
		vector_release(&reachable->snapshots[i].members);
	free(reachable->snapshots);
	vector_release(&reachable->files);
	vector_release(&reachable->bundles);
	vector_release(&reachable->statistics);
	map_release(&reachable->locations);
	map_release(&reachable->recorded);
	vector_release(&reachable->file_of);
	arena_release(&reachable->arena);
}

int reachable_get(const struct metadata *metadata, enum reachable_mode mode,
		  const struct reachable **out, struct error *err)
{
	static const struct memo_kind kind = { "reach",
					       sizeof(struct reachable), build,
					       clear };
	const struct input input = { metadata, mode };
	struct digest key = metadata->identity;

	digest_add_number(&key, mode);
	return memo_get(table_context_cache(metadata->context), &kind, key,
			&input, out, err);
}

int reachable_check_sure(const struct reachable *reachable, struct error *err)
{
	return reachable->doubt ? error_damaged(err, "%s", reachable->doubt) :
				  0;
}

size_t reachable_find(const struct reachable *reachable, struct span recorded)
{
	size_t index = map_find(&reachable->recorded, recorded);

	return index == MAP_ABSENT ? MAP_ABSENT :
				     reachable->file_of.items[index];
}
