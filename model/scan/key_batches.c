#include "model/scan/key_batches.h"

#include "model/scan/erasures.h"

#define TABLE_BYTES_PER_KEY 64
#define LEAST_BATCH_ROWS (256 * KIB)
/* Keys that two batches share are read for each, so they must be worth it. */
#define ROWS_PER_SHARED_KEY 4

struct batched_file {
	struct key_batch *batch;
	struct scan_task *task;
	struct entry_origin origin;
	struct digest deletes; /* the identity of its equality deletes */
	uint64_t keys, global_keys;
};

struct key_batch {
	struct key_batch *next;
	const struct scan *scan;
	const struct filter *filter;
	const struct batched_file *files;
	size_t count;
	struct digest identity;
	/* Held from its first use, as making it again would cost the most. */
	_Atomic(const struct dead_rows *) dead;
};

/* A memo. */
struct dead_rows {
	struct memo memo;
	VECTOR(roaring_bitmap_t *) files; /* NULL where none is dead */
};

static bool pays(const struct scan *scan, const struct delete_index *index)
{
	uint64_t rows = 0;

	if (index->keys >
	    scan->context->io.env->memory_bytes / 2 / TABLE_BYTES_PER_KEY)
		return true;
	/* Other scans share a table, so only a filter makes it dear. */
	if (!selection_filter(scan->selection))
		return false;
	for (size_t i = 0; i < scan->tasks.count; i++)
		rows += manifest_entry_rows(scan->tasks.items[i].entry);
	return rows < index->keys;
}

/* Gives 1 if any equality delete applies. */
static int weigh(struct batched_file *file, struct delete_match *match,
		 struct error *err)
{
	const struct manifest_entry *entry = file->task->entry;

	TRY(delete_index_match(file->task->live_under, entry, match, err));
	file->deletes = match->equalities_identity;
	for (size_t i = 0; i < match->equalities.count; i++) {
		const struct delete_group *group = &match->equalities.items[i];
		const struct delete_item *oldest = &group->items[group->first];

		file->keys += oldest->rows;
		if (!digest_equal(oldest->scope, entry->partition->identity))
			file->global_keys += oldest->rows;
	}
	return match->equalities.count > 0;
}

static int compare_partitions(const struct batched_file *x,
			      const struct batched_file *y)
{
	return memcmp(&x->task->entry->partition->identity,
		      &y->task->entry->partition->identity,
		      sizeof(struct digest));
}

static int compare_files(const void *a, const void *b)
{
	const struct batched_file *x = a, *y = b;
	int order = compare_partitions(x, y);

	return order ? order : COMPARE(x->task, y->task);
}

static int cut(struct scan *scan, struct batched_file *files, size_t count,
	       struct error *err)
{
	struct key_batch *batch = NULL;
	uint64_t rows = 0;

	for (struct batched_file *file = files; file < files + count; file++) {
		uint64_t shared = batch && !compare_partitions(file - 1, file) ?
					  file->keys :
					  file->global_keys;

		if (!batch || rows >= MAX(LEAST_BATCH_ROWS,
					  shared * ROWS_PER_SHARED_KEY)) {
			batch = arena_array(&scan->arena, 1, sizeof(*batch));
			if (!batch)
				return error_memory(err);
			*batch = (struct key_batch){
				.next = scan->batches,
				.scan = scan,
				.filter = selection_filter(scan->selection),
				.files = file,
				.identity = scan->context->identity,
			};
			digest_add(&batch->identity, scan->schema->identity);
			if (batch->filter)
				digest_add(&batch->identity,
					   batch->filter->identity);
			scan->batches = batch;
			rows = 0;
		}
		rows += manifest_entry_rows(file->task->entry);
		batch->count++;
		digest_add(&batch->identity,
			   manifest_entry_identity(file->task->entry));
		digest_add(&batch->identity, file->deletes);
		file->batch = batch;
		file->task->batched = file;
	}
	return 0;
}

int key_batches_plan(struct scan *scan, const struct fileset *set,
		     struct error *err)
{
	SCOPED(delete_match_release) struct delete_match match = { 0 };
	struct fileset_cursor at = { set };
	struct batched_file *files;
	size_t count = 0;

	if (!scan->tasks.count || !scan->tasks.items->live_under ||
	    !pays(scan, scan->tasks.items->live_under))
		return 0;
	files = arena_array(&scan->arena, scan->tasks.count, sizeof(*files));
	if (!files)
		return error_memory(err);
	for (size_t i = 0; i < scan->tasks.count; i++) {
		struct scan_task *task = &scan->tasks.items[i];
		int has_keys;

		while (fileset_next(&at) && at.entry != task->entry)
			continue;
		files[count] = (struct batched_file){ .task = task,
						      .origin = at.origin };
		has_keys = weigh(&files[count], &match, err);
		TRY(has_keys);
		count += (size_t)has_keys;
	}
	qsort(files, count, sizeof(*files), compare_files);
	return cut(scan, files, count, err);
}

static int find_dead(struct dead_rows *dead, const struct key_batch *batch,
		     struct followed_file *files, struct error *err)
{
	const struct environment *env = batch->scan->context->io.env;
	const struct erasure_search search = {
		.context = batch->scan->context,
		.schema = batch->scan->schema,
		.filter = batch->filter,
		.index = batch->files->task->live_under,
		.files = files,
		.file_count = batch->count,
		/* Each of a pipeline's threads may be at a batch. */
		.memory_bytes = env->memory_bytes / 2 / env->threads,
	};

	for (size_t i = 0; i < batch->count; i++) {
		files[i] = (struct followed_file){
			.entry = batch->files[i].task->entry,
			.origin = batch->files[i].origin,
			.life = { 0, FOREVER },
		};
		TRY(vector_add(&files[i].whole, err, 0));
	}
	TRY(erasures_find_by_key(&search, err));
	for (size_t i = 0; i < batch->count; i++) {
		const struct row_turn *turn = followed_file_turn(&files[i], 0);

		TRY(vector_add(&dead->files, err, NULL));
		TRY(bitmap_add(&dead->files.items[i], turn ? turn->dead : NULL,
			       err));
		dead->memo.bytes +=
			sizeof(void *) + bitmap_bytes(dead->files.items[i]);
	}
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct key_batch *batch = input;
	struct followed_file *files = calloc(batch->count, sizeof(*files));
	int rc =
		files ? find_dead(value, batch, files, err) : error_memory(err);

	for (size_t i = 0; files && i < batch->count; i++)
		followed_file_release(&files[i]);
	free(files);
	return rc;
}

static void clear(void *value)
{
	struct dead_rows *dead = value;

	for (size_t i = 0; i < dead->files.count; i++)
		bitmap_free(dead->files.items[i]);
	vector_release(&dead->files);
}

int key_batch_add_dead(const struct batched_file *file, roaring_bitmap_t **rows,
		       struct error *err)
{
	static const struct memo_kind kind = { "dead rows",
					       sizeof(struct dead_rows), build,
					       clear };
	struct key_batch *batch = file->batch;
	const struct dead_rows *dead = batch->dead, *other = NULL;

	if (!dead) {
		TRY(memo_get(table_context_cache(batch->scan->context), &kind,
			     batch->identity, batch, &dead, err));
		if (!atomic_compare_exchange_strong(&batch->dead, &other,
						    dead)) {
			memo_drop(dead);
			dead = other;
		}
	}
	return bitmap_add(rows, dead->files.items[file - batch->files], err);
}

void key_batches_release(struct key_batch *batches)
{
	for (; batches; batches = batches->next)
		memo_drop(batches->dead);
}
