#include "model/scan/erasures.h"

#include "model/base/parallel.h"

struct finder {
	const struct erasure_search *search;
	/* Those that position deletes matter to. */
	VECTOR(struct followed_file *) files;
	pthread_mutex_t lock; /* guards `used` */
	/* By the last file, and likely by the next, however tight memory is. */
	struct memo_holds used;
};

static void finder_release(struct finder *finder)
{
	vector_release(&finder->files);
	memo_holds_release(&finder->used);
}

static int add_rows(void *context, const struct delete_item *item,
		    const roaring_bitmap_t *rows, struct error *err)
{
	struct followed_file *file = context;
	struct erasure erasure = { item->life, ERASED_BY_POSITION };

	if (manifest_entry_is_vector(item->entry))
		erasure.by = ERASED_BY_VECTOR;
	TRY(vector_add(&file->erasures, err, erasure));
	return bitmap_add(&file->erasures.items[file->erasures.count - 1].rows,
			  rows, err);
}

static int find_positions(void *context, size_t index, struct error *err)
{
	SCOPED(delete_match_release) struct delete_match match = { 0 };
	SCOPED(memo_holds_release) struct memo_holds used = { 0 };
	struct finder *finder = context;
	const struct erasure_search *search = finder->search;
	struct followed_file *file = finder->files.items[index];
	const struct position_visitor visitor = { add_rows, file, &used };
	struct memo_holds older;

	TRY(delete_index_match(search->index, file->entry, &match, err));
	TRY(position_deletes_visit(search->context, &match, file->entry,
				   &visitor, err));
	/* A vector overrules position deletes even if it is empty. */
	for (size_t i = 0; i < match.positions.count; i++)
		if (manifest_entry_is_vector(
			    match.positions.items[i].items->entry))
			TRY(add_rows(file, match.positions.items[i].items, NULL,
				     err));
	pthread_mutex_lock(&finder->lock);
	older = finder->used;
	finder->used = used;
	used = older;
	pthread_mutex_unlock(&finder->lock);
	return followed_file_replay(file, err);
}

/*
 * If equality deletes change a file, its position deletes are needed too, to
 * tell which of those rows were still there. That is known only afterwards.
 */
static int find_for(const struct erasure_search *search, bool *is_done,
		    struct error *err)
{
	SCOPED(delete_match_release) struct delete_match match = { 0 };
	SCOPED(finder_release)
	struct finder finder = { search, .lock = PTHREAD_MUTEX_INITIALIZER };

	for (size_t i = 0; i < search->file_count; i++) {
		struct followed_file *file = &search->files[i];
		bool matters = file->turns.count;

		if (is_done[i])
			continue;
		TRY(delete_index_match(search->index, file->entry, &match,
				       err));
		for (size_t k = 0; k < match.positions.count; k++)
			matters |= followed_file_minds(
				file, &match.positions.items[k]);
		is_done[i] = matters || !match.positions.count;
		if (matters && match.positions.count)
			TRY(vector_add(&finder.files, err, file));
	}
	return parallel_for(finder.files.count, search->context->threads,
			    find_positions, &finder, err);
}

int erasures_find(const struct erasure_search *search, struct error *err)
{
	bool *is_done = calloc(search->file_count + 1, sizeof(*is_done));
	int rc = is_done ? find_for(search, is_done, err) : error_memory(err);

	if (rc == 0)
		rc = erasures_find_by_key(search, err);
	if (rc == 0)
		rc = find_for(search, is_done, err);
	free(is_done);
	return rc;
}
