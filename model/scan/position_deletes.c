#include "model/scan/position_deletes.h"

#include "model/base/parallel.h"
#include "model/base/stats.h"
#include "model/io/location.h"
#include "model/scan/cell.h"
#include "model/scan/datafile.h"

/* What one delete file removes from one data file. */
struct removal {
	struct span data_file; /* as the delete file spells it */
	int64_t sequence_number;
	roaring_bitmap_t *rows;
};

/* One delete file's removals. A memo, as later snapshots will name it too. */
struct position_file {
	struct memo memo;
	struct map data_files;
	VECTOR(struct removal) removals; /* by the data file's number */
};

struct listed_removal {
	const struct removal *removal;
	size_t newer_files; /* in its group, which thus tells whose it is */
};

/* The removals of a group of delete files, sorted for searching. A memo. */
struct position_table {
	struct memo memo;
	const struct position_file **files;
	size_t file_count;
	VECTOR(struct listed_removal) removals;
};

struct file_input {
	const struct table_context *context;
	const struct manifest_entry *entry;
};

struct loader {
	struct position_table *table;
	const struct delete_source *source;
};

static int find_removal(struct position_file *file, struct span data_file,
			int64_t sequence_number, struct removal **out,
			struct error *err)
{
	size_t index;

	TRY(map_add(&file->data_files, data_file, &index, err));
	if (index == file->removals.count)
		TRY(vector_add(
			&file->removals, err,
			(struct removal){ file->data_files.keys.items[index],
					  sequence_number }));
	*out = &file->removals.items[index];
	if (!(*out)->rows)
		(*out)->rows = roaring_bitmap_create();
	return (*out)->rows ? 0 : error_memory(err);
}

static int add_batch(void *context, const struct datafile *source,
		     const struct column *batch, struct error *err)
{
	const struct projection *columns = source->projection.children;
	struct removal *removal = NULL;

	for (size_t i = 0; i < batch->count; i++) {
		struct value path =
			cell_value(&columns[0], &batch->children[0], i);
		struct value position =
			cell_value(&columns[1], &batch->children[1], i);

		if (path.is_null || position.is_null || position.integer < 0)
			return error_damaged(
				err, "a file_path or pos is null or negative");
		if (!removal || !span_equal(removal->data_file, path.bytes))
			TRY(find_removal(context, path.bytes,
					 source->entry->sequence_number,
					 &removal, err));
		/* No file that we read has a higher row. */
		if (position.integer <= UINT32_MAX)
			roaring_bitmap_add(removal->rows,
					   (uint32_t)position.integer);
	}
	return 0;
}

static int build_file(void *value, const void *input, struct error *err)
{
	SCOPED(datafile_release) struct datafile source = { 0 };
	const struct file_input *in = input;
	struct position_file *file = value;

	TRY(datafile_open(&source, in->context, in->entry,
			  &datafile_position_columns, err));
	stats_add(COUNT_DELETE_FILES_SCANNED, 1);
	TRY(datafile_read(&source, add_batch, file, err));
	file->memo.bytes =
		map_bytes(&file->data_files) + vector_bytes(&file->removals);
	for (size_t i = 0; i < file->removals.count; i++)
		file->memo.bytes += bitmap_bytes(file->removals.items[i].rows);
	return 0;
}

static void clear_file(void *value)
{
	struct position_file *file = value;

	for (size_t i = 0; i < file->removals.count; i++)
		bitmap_free(file->removals.items[i].rows);
	vector_release(&file->removals);
	map_release(&file->data_files);
}

static int load_file(void *context, size_t index, struct error *err)
{
	static const struct memo_kind kind = { "position file",
					       sizeof(struct position_file),
					       build_file, clear_file };
	const struct loader *loader = context;
	const struct file_input input = {
		loader->source->context,
		loader->source->group.items[index].entry
	};
	struct digest key = input.context->place;

	digest_add(&key, manifest_entry_identity(input.entry));
	return memo_get(table_context_cache(input.context), &kind, key, &input,
			&loader->table->files[index], err);
}

static int compare_paths(struct span a, struct span b)
{
	return span_compare(location_split(a).path, location_split(b).path);
}

static int compare_removals(const void *a, const void *b)
{
	const struct listed_removal *x = a, *y = b;

	return compare_paths(x->removal->data_file, y->removal->data_file);
}

static int build_table(void *value, const void *input, struct error *err)
{
	const struct delete_source *source = input;
	struct position_table *table = value;
	struct loader loader = { table, source };
	size_t count = source->group.count;

	table->files = calloc(count, sizeof(*table->files));
	if (!table->files)
		return error_memory(err);
	table->file_count = count;
	TRY(parallel_for(count, source->context->threads, load_file, &loader,
			 err));
	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < table->files[i]->removals.count; k++)
			TRY(vector_add(
				&table->removals, err,
				(struct listed_removal){
					&table->files[i]->removals.items[k],
					count - 1 - i }));
	vector_sort(&table->removals, compare_removals);
	table->memo.bytes =
		vector_bytes(&table->removals) + count * sizeof(*table->files);
	return 0;
}

static void clear_table(void *value)
{
	struct position_table *table = value;

	for (size_t i = 0; i < table->file_count; i++)
		memo_drop(table->files[i]);
	free(table->files);
	vector_release(&table->removals);
}

static int visit_table(const struct position_table *table,
		       const struct delete_group *group,
		       const struct manifest_entry *data,
		       const struct position_visitor *visitor,
		       struct error *err)
{
	const struct listed_removal *listed = table->removals.items;
	struct span path = manifest_entry_path(data);
	size_t low = 0, high = table->removals.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_paths(listed[middle].removal->data_file, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < table->removals.count; low++) {
		const struct removal *removal = listed[low].removal;
		size_t item = group->count - 1 - listed[low].newer_files;

		if (compare_paths(removal->data_file, path))
			break;
		if (removal->sequence_number >= data->sequence_number &&
		    location_same_file(removal->data_file, path))
			TRY(visitor->visit(visitor->context,
					   &group->items[item], removal->rows,
					   err));
	}
	return 0;
}

int position_deletes_visit(const struct table_context *context,
			   const struct delete_match *match,
			   const struct manifest_entry *data,
			   const struct position_visitor *visitor,
			   struct error *err)
{
	static const struct memo_kind kind = { "position table",
					       sizeof(struct position_table),
					       build_table, clear_table };

	for (size_t i = 0; i < match->positions.count; i++) {
		const struct delete_source source = {
			.context = context, .group = match->positions.items[i]
		};
		const void *table;

		TRY(delete_group_get(&kind, context->place, source, &table,
				     err));
		TRY(memo_holds_add(visitor->used, table, err));
		TRY(visit_table(table, &source.group, data, visitor, err));
	}
	return 0;
}

static int unite(void *all, const struct delete_item *item,
		 const roaring_bitmap_t *rows, struct error *err)
{
	(void)item;
	(void)err;
	roaring_bitmap_or_inplace(all, rows);
	return 0;
}

int position_deletes_of(roaring_bitmap_t **out,
			const struct table_context *context,
			const struct delete_match *match,
			const struct manifest_entry *data,
			struct memo_holds *used, struct error *err)
{
	SCOPED(bitmap_release) roaring_bitmap_t *rows = roaring_bitmap_create();
	const struct position_visitor visitor = { unite, rows, used };

	if (!rows)
		return error_memory(err);
	TRY(position_deletes_visit(context, match, data, &visitor, err));
	*out = rows;
	rows = NULL;
	return 0;
}
