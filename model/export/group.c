#include "model/export/group.h"

#include "model/export/borrow.h"
#include "model/export/shred.h"
#include "model/scan/part_reader.h"

/* Each leaf has a page and a dictionary in hand; these keep their sum small. */
#define ALL_PAGES_BYTES (4 * MIB)
#define PAGE_MAX_BYTES (256 * KIB)
#define PAGE_MIN_BYTES (4 * KIB)

/* A pass over a part's rows. Set `reader` as it asks, and zero the rest. */
struct pass {
	struct part_reader reader;
	struct part_cursor *cursor; /* in its place, where all rows count */
	struct column batch;
	struct row_range seen; /* the batch's place in the file */
	struct task_scratch scratch;
	struct row_set rows;
};

struct encoder {
	const struct group_request *request;
	struct page_sink sink;
	struct chunk_writer *writers; /* by leaf */
	struct arena arena;
};

/* Gives 1 with some more of the rows that count, or none; 0 at the end. */
static int pass_next(struct pass *pass, struct error *err)
{
	if (!part_reader_has_more(&pass->reader))
		return 0;
	TRY(part_reader_next(&pass->reader, &pass->scratch, &pass->batch,
			     &pass->seen, err));
	pass->rows.count = 0;
	if (pass->seen.begin < pass->seen.end)
		TRY(task_reader_select(pass->reader.task, &pass->batch,
				       pass->seen.begin, 0, &pass->scratch,
				       &pass->rows, err));
	return 1;
}

/* The same where all rows are known to count, reading only `projection`. */
static int pass_next_of_all(struct pass *pass,
			    const struct projection *projection,
			    struct error *err)
{
	const struct task_reader *task = pass->reader.task;
	int rc;

	if (!pass->cursor)
		TRY(part_begin(&pass->cursor, task->file.reader,
			       pass->reader.part, projection, err));
	pass->seen.begin = part_row(pass->cursor);
	rc = part_next(pass->cursor, &pass->batch, err);
	if (rc <= 0)
		return rc;
	TRY(row_set_of_all(&pass->rows, projection, &pass->batch,
			   &pass->scratch.slots, err));
	if (task->scan->selection && task->scan->selection->has_select)
		TRY(row_view_pick(&pass->scratch.view, &pass->rows,
				  &task->scan->columns, 0,
				  (struct batch_place){ task->task->entry,
							pass->seen.begin },
				  err));
	return 1;
}

static void pass_release(struct pass *pass)
{
	part_reader_release(&pass->reader);
	part_end(pass->cursor);
	column_release(&pass->batch);
	task_scratch_release(&pass->scratch);
}

bool group_needs_values(const struct task_reader *task)
{
	return task->filter || task->live_under.equalities.count;
}

static uint64_t count_within(const roaring_bitmap_t *bitmap,
			     struct row_range rows)
{
	return roaring_bitmap_range_cardinality(bitmap, rows.begin, rows.end);
}

/* Stops as soon as it has seen a row that counts and one that does not. */
static int survey_values(const struct task_reader *task, size_t part,
			 struct error *err)
{
	SCOPED(pass_release) struct pass pass = { { task, part } };
	struct row_range rows = reader_part_rows(task->file.reader, part);
	uint64_t kept = 0;
	int rc;

	while ((rc = pass_next(&pass, err)) > 0) {
		kept += pass.rows.count;
		if (kept && kept < pass.seen.end - rows.begin)
			break;
	}
	TRY(rc);
	if (!kept)
		return SHARE_NONE;
	return kept == rows.end - rows.begin ? SHARE_ALL : SHARE_SOME;
}

int group_survey(const struct task_reader *task, size_t part, struct error *err)
{
	struct row_range rows = reader_part_rows(task->file.reader, part);
	const roaring_bitmap_t *only = task->task->only;
	const roaring_bitmap_t *deleted = task->live_under.positions;
	uint64_t count = rows.end - rows.begin;
	uint64_t deleted_count = deleted ? count_within(deleted, rows) : 0;

	if (!task_reader_may_keep(task, rows.begin, rows.end) ||
	    deleted_count == count)
		return SHARE_NONE;
	if (deleted_count || (only && count_within(only, rows) < count))
		return SHARE_SOME;
	if (!group_needs_values(task))
		return SHARE_ALL;
	return datafile_blame(&task->file, survey_values(task, part, err), err);
}

/* Copies `node`, so that it reads nothing for the leaves that are borrowed. */
static int narrow(struct encoder *e, const struct target *targets,
		  size_t target_count, struct projection *node,
		  struct error *err)
{
	const struct projection *children = node->children;

	node->children =
		arena_array(&e->arena, node->child_count, sizeof(*node));
	if (!node->children)
		return error_memory(err);
	for (size_t i = 0; i < node->child_count; i++) {
		struct projection *child = &node->children[i];

		*child = children[i];
		if (i >= target_count ||
		    !shred_is_wanted(e->writers, &targets[i]))
			child->source = NULL;
		else if (targets[i].child_count &&
			 targets[i].field->id == child->field->id)
			TRY(narrow(e, targets[i].children,
				   targets[i].child_count, child, err));
	}
	return 0;
}

static int add_rows(struct encoder *e, const struct row_set *rows,
		    struct error *err)
{
	const struct target *root = &e->request->schema->root;
	size_t first = e->request->has_change;

	if (first) {
		const struct projection change = {
			.field = root->children[0].field,
			.constant.bytes = span_of(
				change_name(e->request->task->task->change)),
		};

		TRY(shred(e->writers, root->children, &change, NULL,
			  rows->slots, rows->count, err));
	}
	for (size_t i = first; i < root->child_count; i++)
		TRY(shred(e->writers, &root->children[i],
			  &rows->projection->children[i - first],
			  &rows->batch->children[i - first], rows->slots,
			  rows->count, err));
	return 0;
}

/* Adds the rows that count to the writers in use, and gives how many. */
static int read_rows(struct encoder *e, uint64_t *count, struct error *err)
{
	const struct group_request *request = e->request;
	const struct target *root = &request->schema->root;
	struct projection needed = request->task->file.projection;
	SCOPED(pass_release)
	struct pass pass = { { request->task, request->part } };
	bool keeps_all = request->share == SHARE_ALL;

	if (keeps_all)
		TRY(narrow(e, root->children + request->has_change,
			   root->child_count - request->has_change, &needed,
			   err));
	for (*count = 0;; *count += pass.rows.count) {
		int rc = keeps_all ? pass_next_of_all(&pass, &needed, err) :
				     pass_next(&pass, err);

		if (rc <= 0)
			return rc;
		if (pass.rows.count)
			TRY(add_rows(e, &pass.rows, err));
	}
}

static void encoder_release(struct encoder *e)
{
	for (size_t i = 0; e->writers && i < e->request->schema->leaf_count;
	     i++)
		chunk_writer_release(&e->writers[i]);
	free(e->writers);
	page_sink_release(&e->sink);
	arena_release(&e->arena);
}

/* Makes the chunks that have not been borrowed. */
static int encode(struct loose_group *group,
		  const struct group_request *request, struct error *err)
{
	const struct target_schema *schema = request->schema;
	size_t page_bytes = ALL_PAGES_BYTES / (schema->leaf_count + 1);
	SCOPED(encoder_release)
	struct encoder e = {
		.request = request,
		.sink = { request->pages, MIN(MAX(page_bytes, PAGE_MIN_BYTES),
					      PAGE_MAX_BYTES) },
		.writers = calloc(schema->leaf_count + 1, sizeof(*e.writers)),
	};

	if (!e.writers)
		return error_memory(err);
	for (size_t i = 0; i < schema->leaf_count; i++)
		if (!group->chunks[i].is_borrowed)
			chunk_writer_init(&e.writers[i], schema->leaves[i],
					  &e.sink, &group->chunks[i]);
	TRY(read_rows(&e, &group->row_count, err));
	for (size_t i = 0; group->row_count && i < schema->leaf_count; i++)
		if (e.writers[i].chunk)
			TRY(chunk_writer_finish(&e.writers[i], err));
	return 0;
}

/* Gives 1 if that has left nothing to encode. */
static int borrow(struct loose_group *group,
		  const struct group_request *request, struct error *err)
{
	const struct datafile *file = &request->task->file;
	const struct target *root = &request->schema->root;
	const struct lender lender = { file->reader, request->part };
	struct row_range rows = reader_part_rows(file->reader, request->part);
	size_t first = request->has_change;

	for (size_t i = first; i < root->child_count; i++)
		TRY(borrow_chunks(lender, &root->children[i],
				  &file->projection.children[i - first],
				  group->chunks, err));
	group->row_count = rows.end - rows.begin;
	for (size_t i = 0; i < request->schema->leaf_count; i++)
		if (!group->chunks[i].is_borrowed)
			return 0;
	return 1;
}

int group_make(struct loose_group *out, const struct group_request *request,
	       struct error *err)
{
	int rc = 0;

	out->chunks =
		calloc(request->schema->leaf_count + 1, sizeof(*out->chunks));
	if (!out->chunks)
		return error_memory(err);
	if (request->share == SHARE_ALL)
		rc = borrow(out, request, err);
	if (rc == 0)
		rc = encode(out, request, err);
	return datafile_blame(&request->task->file, MIN(rc, 0), err);
}

void group_release(struct loose_group *group,
		   const struct target_schema *schema)
{
	for (size_t i = 0; group->chunks && i < schema->leaf_count; i++)
		loose_chunk_release(&group->chunks[i]);
	free(group->chunks);
}
