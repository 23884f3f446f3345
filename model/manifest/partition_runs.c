#include "model/manifest/partition_runs.h"

#include "model/io/location.h"

/* Fewer entries than this are gone through sooner than an index is found. */
#define WORTH_AN_INDEX 64

struct partition_run {
	struct span path;
	struct entry_run entries;
};

/* A memo. */
struct run_index {
	struct memo memo;
	const struct manifest *manifest;   /* held */
	VECTOR(struct partition_run) runs; /* by path */
};

/* The entries from `start` on that are of the same partition. */
static struct partition_run run_at(const struct manifest *manifest,
				   size_t start)
{
	const struct manifest_entry *entries = manifest->entries.items;
	size_t end = start + 1;

	while (end < manifest->entries.count &&
	       entries[end].partition == entries[start].partition)
		end++;
	return (struct partition_run){ entries[start].partition->path,
				       { start, end } };
}

static int compare_paths(const void *a, const void *b)
{
	return span_compare(((const struct partition_run *)a)->path,
			    ((const struct partition_run *)b)->path);
}

static int build(void *value, const void *input, struct error *err)
{
	const struct manifest *manifest = memo_hold(input);
	struct run_index *index = value;

	index->manifest = manifest;
	for (size_t at = 0; at < manifest->entries.count;) {
		struct partition_run run = run_at(manifest, at);

		TRY(vector_add(&index->runs, err, run));
		at = run.entries.end;
	}
	vector_trim(&index->runs);
	vector_sort(&index->runs, compare_paths);
	index->memo.bytes = vector_bytes(&index->runs);
	return 0;
}

static void clear(void *value)
{
	struct run_index *index = value;

	vector_release(&index->runs);
	memo_drop(index->manifest);
}

/* The first run whose path does not come before `path`. */
static size_t first_from(const struct run_index *index, struct span path)
{
	size_t low = 0, high = index->runs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (span_compare(index->runs.items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int add_if_within(struct entry_runs *out, struct partition_run run,
			 struct span path, struct error *err)
{
	return location_within(run.path, path, NULL) ?
		       vector_add(out, err, run.entries) :
		       0;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct entry_run *)a)->start,
		       ((const struct entry_run *)b)->start);
}

static int find_by_index(struct cache *cache, const struct manifest *manifest,
			 struct span path, struct entry_runs *out,
			 struct error *err)
{
	static const struct memo_kind kind = { "partition runs",
					       sizeof(struct run_index), build,
					       clear };
	SCOPED(memo_release) const struct run_index *index = NULL;
	struct digest key = { 0 };

	/* The index holds its manifest, so no other can have that address. */
	digest_add_number(&key, (uintptr_t)manifest);
	TRY(memo_get(cache, &kind, key, manifest, &index, err));
	for (size_t i = first_from(index, path);
	     i < index->runs.count &&
	     span_starts(index->runs.items[i].path, path);
	     i++)
		TRY(add_if_within(out, index->runs.items[i], path, err));
	vector_sort(out, compare_starts);
	return 0;
}

int partition_runs_find(const struct table_context *context,
			const struct manifest *manifest, struct span path,
			struct entry_runs *out, struct error *err)
{
	const size_t count = manifest->entries.count;

	out->count = 0;
	if (!path.len)
		return vector_add(out, err, (struct entry_run){ 0, count });
	if (count >= WORTH_AN_INDEX)
		return find_by_index(table_context_cache(context), manifest,
				     path, out, err);
	for (size_t at = 0; at < count;) {
		struct partition_run run = run_at(manifest, at);

		TRY(add_if_within(out, run, path, err));
		at = run.entries.end;
	}
	return 0;
}
