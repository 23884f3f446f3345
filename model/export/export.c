/* Laying an export out: each row group in its turn, and then the footer. */
#include "model/export/export.h"

#include "model/base/limits.h"
#include "model/base/parallel.h"
#include "model/export/wave.h"

#define TASKS_PER_THREAD 8
#define REMOTE_THREADS 16

struct builder {
	struct export *export;
	struct field root;
	struct wave_plan plan;
	struct arena arena;

	uint64_t row_count, group_count;
	struct buffer text;
};

static int add_extent(struct export *export, struct extent extent,
		      struct error *err)
{
	if (!extent.from.len)
		return 0;
	extent.offset = export->size;
	export->size += extent.from.len;
	return spill_add(&export->extents,
			 (struct span){ (const char *)&extent, sizeof(extent) },
			 NULL, err);
}

static int add_bytes(struct export *export, struct span bytes,
		     struct error *err)
{
	struct extent extent = { .from.len = bytes.len, .store = STORE_PAGES };

	TRY(spill_add(&export->pages, bytes, &extent.from.offset, err));
	return add_extent(export, extent, err);
}

static int check_footer(const struct builder *b, struct error *err)
{
	TRY(buffer_check(&b->text, err));
	if (spill_len(&b->export->footer) + b->text.len <=
	    LIMIT_EXPORT_FOOTER_BYTES)
		return 0;
	return error_set(
		err, -EFBIG,
		"the Parquet footer is past the limit of %zu bytes; narrow the "
		"question with where/, select/ or limit/",
		LIMIT_EXPORT_FOOTER_BYTES);
}

static int place(struct builder *b, const struct wave *wave,
		 const struct wave_group *group, struct error *err)
{
	const struct loose_chunk *chunks = group->loose.chunks;
	const struct datafile *file = &wave->tasks[group->task].reader.file;
	struct extent extent = {
		.file_size = file->reader->file->size,
		.task = (uint32_t)(wave->first_task + group->task),
	};

	b->text.len = 0;
	footer_put_group(&b->text, &b->plan.schema, &group->loose,
			 b->export->size);
	TRY(check_footer(b, err));
	TRY(spill_add(&b->export->footer, buffer_span(&b->text), NULL, err));
	b->row_count += group->loose.row_count;
	b->group_count++;
	for (size_t i = 0; i < b->plan.schema.leaf_count; i++) {
		extent.store =
			chunks[i].is_borrowed ? STORE_DATA_FILE : STORE_PAGES;
		for (size_t k = 0; k < chunks[i].pages.count; k++) {
			extent.from = chunks[i].pages.items[k];
			TRY(add_extent(b->export, extent, err));
		}
	}
	extent.store = STORE_DATA_FILE;
	for (size_t i = 0; i < b->plan.schema.leaf_count; i++) {
		extent.from = chunks[i].bloom_filter;
		TRY(add_extent(b->export, extent, err));
	}
	return 0;
}

static int add_wave(struct builder *b, size_t first_task, size_t task_count,
		    struct error *err)
{
	SCOPED(wave_release)
	struct wave wave = { &b->plan, first_task, task_count };

	TRY(wave_make(&wave, err));
	for (size_t i = 0; i < wave.groups.count; i++)
		if (wave.groups.items[i].loose.row_count)
			TRY(place(b, &wave, &wave.groups.items[i], err));
	return 0;
}

static int add_footer(struct builder *b, struct error *err)
{
	struct export *export = b->export;
	struct extent groups = { .from.len = spill_len(&export->footer),
				 .store = STORE_FOOTER };
	size_t front_bytes;

	b->text.len = 0;
	footer_put_front(&b->text, &b->plan.schema, b->row_count,
			 b->group_count);
	front_bytes = b->text.len;
	footer_put_back(&b->text, &b->plan.schema,
			front_bytes + groups.from.len);
	TRY(check_footer(b, err));
	TRY(add_bytes(export, (struct span){ b->text.data, front_bytes }, err));
	TRY(add_extent(export, groups, err));
	return add_bytes(export, span_after(buffer_span(&b->text), front_bytes),
			 err);
}

static void release_bytes(struct export *export)
{
	spill_release(&export->extents);
	spill_release(&export->pages);
	spill_release(&export->footer);
	export->size = 0;
}

/* Starts afresh, and adds all but the footer. */
static int add_groups(struct builder *b, struct error *err)
{
	size_t count = b->export->scan->tasks.count;
	size_t step = MIN(b->plan.threads * TASKS_PER_THREAD, PARALLEL_MAX);

	release_bytes(b->export);
	b->row_count = b->group_count = 0;
	TRY(add_bytes(b->export, PARQUET_MAGIC, err));
	for (size_t i = 0; i < count; i += step)
		TRY(add_wave(b, i, MIN(step, count - i), err));
	return 0;
}

static int describe_columns(struct builder *b, const struct export_query *query,
			    struct error *err)
{
	const struct field *columns = &query->scan->columns;
	size_t first = b->plan.has_change;

	b->root = *columns;
	b->root.child_count += first;
	b->root.children =
		arena_array(&b->arena, b->root.child_count, sizeof(*columns));
	if (!b->root.children)
		return error_memory(err);
	if (first)
		b->root.children[0] = (struct field){ COLUMN_CHANGE_TYPE,
						      query->change_name,
						      { TYPE_STRING },
						      .required = true };
	for (size_t i = 0; i < columns->child_count; i++)
		b->root.children[first + i] = columns->children[i];
	return target_schema_init(&b->plan.schema, &b->root, &b->arena, err);
}

static void builder_release(struct builder *b)
{
	arena_release(&b->arena);
	buffer_release(&b->text);
}

/* What is on disk counts in part, lest such exports pile up in the cache. */
static size_t weigh(struct spill *spill, size_t memory_bytes)
{
	buffer_trim(&spill->held);
	return spill->held.capacity + MIN(spill->file_bytes, memory_bytes / 8);
}

static int build(void *value, const void *input, struct error *err)
{
	const struct export_query *query = input;
	const struct table_context *context = query->scan->context;
	size_t memory_bytes = context->io.env->memory_bytes;
	size_t threads = context->io.env->threads;
	struct export *export = value;
	SCOPED(builder_release)
	struct builder b = {
		.export = export,
		.plan = { .scan = query->scan,
			  .has_change = query->change_name,
			  .pages = &export->pages,
			  .threads = context->is_remote ?
					     MAX(threads, REMOTE_THREADS) :
					     threads },
	};

	export->scan = memo_hold(query->scan);
	export->pages.max_held_bytes = memory_bytes / 16;
	export->footer.max_held_bytes = memory_bytes / 64;
	export->extents.max_held_bytes = memory_bytes / 64;
	TRY(describe_columns(&b, query, err));
	do
		TRY(add_groups(&b, err));
	while (target_schema_settle(&b.plan.schema));
	TRY(add_footer(&b, err));
	export->memo.bytes = weigh(&export->pages, memory_bytes) +
			     weigh(&export->footer, memory_bytes) +
			     weigh(&export->extents, memory_bytes);
	return 0;
}

static void clear(void *value)
{
	release_bytes(value);
	memo_drop(((struct export *)value)->scan);
}

int export_get(const struct export_query *query, const struct export **out,
	       struct error *err)
{
	static const struct memo_kind kind = { "export", sizeof(struct export),
					       build, clear };

	return memo_get(table_context_cache(query->scan->context), &kind,
			query->identity, query, out, err);
}
